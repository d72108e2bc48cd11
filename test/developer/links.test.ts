import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';

const NOT_OURS = /^(\..*|node_modules|dist)$/;

const pagesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (NOT_OURS.test(entry.name)) return [];
    if (entry.isDirectory()) return pagesIn(path);
    return path.endsWith('.md') ? [path] : [];
  });

const withoutCodeBlocks = (text) => text.replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them. A heading that is repeated gets a number. */
function anchorsOf(page) {
  const slugs = [...withoutCodeBlocks(readFileSync(page, 'utf8')).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

function isBroken(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(target)) return true;
  return anchor !== undefined && target.endsWith('.md') && !anchorsOf(target).includes(anchor);
}

const brokenLinksIn = (page, text) =>
  [...withoutCodeBlocks(text).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)]
    .map(([, link]) => link)
    .filter((link) => isBroken(page, link));

test.each(pagesIn('.'))('the links in %s lead to files and headings', (page) => {
  expect(brokenLinksIn(page, readFileSync(page, 'utf8'))).toEqual([]);
});

test('a missing file and a missing heading are both found', () => {
  const text =
    '[a](glossary.md#payments) [b](glossary.md#nothing) [c](nothing.md) [d](#nothing) [e](https://a.example)';
  expect(brokenLinksIn('docs/providers.md', text)).toEqual(['glossary.md#nothing', 'nothing.md', '#nothing']);
});
