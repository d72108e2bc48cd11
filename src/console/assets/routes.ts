import type { Router } from '@koa/router';
import { digest } from '../../domain/ids.js';
import { BASE_STYLES } from './base-styles.js';
import { FLOAT_STYLES } from './float-styles.js';
import { PAGE_STYLES } from './page-styles.js';
import { SCRIPT } from './script.js';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#12a178"/><path d="M6 17v-6a3 3 0 0 1 6 0v6m0-6a3 3 0 0 1 6 0v6" fill="none" stroke="#fff" stroke-width="2.2" stroke-linecap="round"/></svg>`;

/** Named by its content, so that a browser can keep it for good. */
const asset = (type: string, body: string) => ({ path: `/assets/${digest(body).slice(0, 12)}.${type}`, type, body });

const styles = asset('css', BASE_STYLES + PAGE_STYLES + FLOAT_STYLES);
const script = asset('js', SCRIPT);
const icon = asset('svg', ICON);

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
