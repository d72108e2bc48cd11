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

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

export const describeInBrowser = executablePath || process.env.CI ? describe : describe.skip;

export function launchChromium(options = {}) {
  if (!executablePath) throw new Error('These tests need Chromium on the PATH. Install it.');
  return chromium.launch({ executablePath, args: FLAGS, ...options });
}
