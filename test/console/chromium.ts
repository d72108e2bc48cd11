import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe } from '@jest/globals';
import { chromium } from 'playwright-core';

const UNWANTED_FEATURES = [
  // Each new window would load the address bar's pop-ups, which cost more than most of our pages.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxFullPopup',
  // This list replaces Playwright's, so it repeats the features that call other hosts or change how pages load.
  'AimEnabled',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PreconnectToSearch',
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  'PaintHolding',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'LensOverlay',
];

const FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-first-run',
  '--disable-gpu',
  `--disable-features=${UNWANTED_FEATURES.join()}`,
];

const onPath = (...names) =>
  names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);

const WHOLE_BROWSER = onPath('chromium', 'chromium-browser', 'google-chrome');
/** It has the same engine without the windows, and takes about half the CPU. */
const HEADLESS_SHELL = onPath('chromium-headless-shell');

export const describeInBrowser = WHOLE_BROWSER || process.env.CI ? describe : describe.skip;

/** `keepsPages` turns on the cache that the Back button uses, which needs the whole browser. */
export function launchChromium({ keepsPages = false } = {}) {
  if (!WHOLE_BROWSER) throw new Error('These tests need Chromium on the PATH. Install it.');
  return keepsPages
    ? chromium.launch({
        executablePath: WHOLE_BROWSER,
        args: FLAGS,
        ignoreDefaultArgs: ['--disable-back-forward-cache'],
      })
    : chromium.launch({ executablePath: HEADLESS_SHELL ?? WHOLE_BROWSER, args: FLAGS });
}
