import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe } from '@jest/globals';
import { chromium } from 'playwright-core';

const OFFLINE = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--no-first-run'];

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

export const describeInBrowser = executablePath || process.env.CI ? describe : describe.skip;

export function launchChromium(options = {}) {
  if (!executablePath) throw new Error('These tests need Chromium on the PATH. Install it.');
  return chromium.launch({ executablePath, args: OFFLINE, ...options });
}
