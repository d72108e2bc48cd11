import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { expect, test } from '@jest/globals';
import { adapters } from '../providers/index.js';

/** Each line may import only from the lines above it. docs/architecture.md says what each folder is for. */
const LAYERS = [
  ['domain'],
  ['adapter', 'simulator', 'db'],
  ['config'],
  ['store', 'worker'],
  ['accounts'],
  ['runtime'],
  ['alerts'],
  ['codes'],
  ['transfers', 'events'],
  ['float'],
  ['callbacks', 'reconcile', 'statements', 'upkeep', 'recovery'],
  ['cases'],
  ['batches'],
  ['api'],
  ['console'],
  ['service'],
  ['sandbox', 'certify'],
  ['cli'],
];

const layerOf = (path) => LAYERS.findIndex((folders) => folders.includes(path.split('/')[1]));

const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => ({ file: join(folder, file), text: readFileSync(join(folder, file), 'utf8') }));

const importsIn = (folder) =>
  sourcesIn(folder).flatMap(({ file, text }) =>
    [...text.matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => ({
      file,
      target: name.startsWith('.') ? normalize(join(dirname(file), name)) : name,
    })),
  );

const folderOf = (path) => path.split('/').slice(0, 2).join('/');
const isOurs = ({ target }) => /^(src|providers|migrations)\//.test(target);
const crossing = (folder) =>
  importsIn(folder).filter((one) => isOurs(one) && folderOf(one.file) !== folderOf(one.target));

test('every folder of src has a layer', () => {
  expect(readdirSync('src').toSorted()).toEqual([...LAYERS.flat(), 'client'].toSorted());
});

test('a folder imports only from the layers above it, and the client from none', () => {
  const upward = ({ file, target }) => layerOf(target) >= 0 && layerOf(target) < layerOf(file);
  expect(crossing('src').filter((one) => one.target.startsWith('src/') && !upward(one))).toEqual([]);
});

/** Each circle, as the files on it in the order in which they import one another. */
function circlesIn(imports) {
  const moduleOf = (path) => path.replace(/\.(js|tsx?)$/, '');
  const graph = new Map();
  for (const { file, target } of imports)
    graph.set(moduleOf(file), [...(graph.get(moduleOf(file)) ?? []), moduleOf(target)]);
  const visited = new Set();
  const follow = (module, trail) => {
    if (trail.includes(module)) return [[...trail.slice(trail.indexOf(module)), module].join(' -> ')];
    if (visited.has(module)) return [];
    visited.add(module);
    return (graph.get(module) ?? []).flatMap((next) => follow(next, [...trail, module]));
  };
  return [...graph.keys()].flatMap((module) => follow(module, []));
}

test('no files import one another in a circle, even for types alone', () => {
  const imports = [...importsIn('src'), ...importsIn('providers')].filter(isOurs);
  expect(circlesIn(imports)).toEqual([]);

  const planted = { file: 'src/domain/money.ts', target: 'src/adapter/contract.js' };
  expect(circlesIn([...imports, planted])).toContainEqual(expect.stringContaining('src/domain/money'));
});

test('only the CLI imports the providers', () => {
  expect(
    crossing('src').filter(({ file, target }) => target.startsWith('providers/') && !file.startsWith('src/cli/')),
  ).toEqual([]);
});

test('the domain does no I/O, and reads no clock', () => {
  const libraries = new Set(importsIn('src/domain').flatMap((one) => (isOurs(one) ? [] : one.target)));
  expect([...libraries].toSorted()).toEqual([
    'any-ascii',
    'currency-codes',
    'libphonenumber-js',
    'libphonenumber-js/max',
    'node:crypto',
  ]);
  expect(sourcesIn('src/domain').filter(({ text }) => /Date\.now|new Date\(\)|random|await /.test(text))).toEqual([]);
});

test('a provider imports only the domain and the kits, and its simulator shares no code with its adapter', () => {
  const inFolders = importsIn('providers').filter((one) => isOurs(one) && one.file.split('/').length > 2);
  const isSimulator = (path) => /\/simulator/.test(path);
  const isAllowed = ({ file, target }) =>
    isSimulator(file) === isSimulator(target) &&
    (folderOf(file) === folderOf(target) || /^src\/(domain|adapter|simulator)\//.test(target));
  expect(inFolders.filter((one) => !isAllowed(one))).toEqual([]);
  expect(crossing('src').filter(({ file }) => file.startsWith('src/simulator/'))).toEqual([]);
});

test('the core names no provider', () => {
  const names = new RegExp(
    adapters.flatMap(({ name }) => (name === 'declarative' ? [] : `\\b${name}\\b`)).join('|'),
    'i',
  );
  const code = (text) => text.replace(/^\s*(\/\/|\/?\*).*$/gm, '');
  // Some networks share their name with the provider that runs them.
  const core = sourcesIn('src').filter(({ file }) => !/^src\/(cli\/|sandbox\/|domain\/networks\.ts)/.test(file));
  expect(core.filter(({ text }) => names.test(code(text))).map(({ file }) => file)).toEqual([]);
});

// src/store/reseal.ts rewrites the sealed columns of any table, but never what they say.
test('only the writer changes transfers', () => {
  const writers = sourcesIn('src').filter(({ text }) => /(update|insert into|delete from) transfers\b/.test(text));
  expect(writers.map(({ file }) => file)).toEqual(['src/store/save-parts.ts']);
});
