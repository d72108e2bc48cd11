import { readFileSync } from 'node:fs';
import type { Router } from '@koa/router';
import { digest } from '../../domain/ids.js';

/** Joins files of this folder into one asset. Its URL is a hash of its content, so browsers can cache it for ever. */
function asset(type: string, ...names: string[]) {
  const body = names.map((name) => readFileSync(new URL(`${name}.${type}`, import.meta.url), 'utf8')).join('\n');
  return { path: `/assets/${digest(body).slice(0, 12)}.${type}`, type, body };
}

const styles = asset('css', 'base', 'pages', 'lists', 'float');
const script = asset('js', 'drafts', 'console', 'live');
const icon = asset('svg', 'icon');

export const ASSET_PATHS = { styles: styles.path, script: script.path, icon: icon.path };

export function assetRoutes(router: Router): void {
  for (const { path, type, body } of [styles, script, icon]) {
    router.get(path, (ctx) => {
      ctx.set('Cache-Control', 'public, max-age=31536000, immutable');
      ctx.type = type;
      ctx.body = body;
    });
  }
}
