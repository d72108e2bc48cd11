import type { Adapter } from '../../src/adapter/index.js';
import { isFromThisMachine } from './resend.js';
import { checkAmountSamples } from './samples.js';
import { type Settings, settings } from './settings.js';
import { session } from './variables.js';

/** A provider whose whole protocol is described in YAML. */
export const declarative: Adapter<Settings> = {
  name: 'declarative',
  title: 'Any provider, described in YAML',
  settings,
  checkMode(mode, { compiled, values, stamps }) {
    if (stamps.some(isFromThisMachine)) {
      throw new Error(`is ${mode}, but guard_shown comes from a simulator. Certify against the provider's test host.`);
    }
    // Where one host serves both modes, the credentials alone decide whether the money is real.
    const other = mode === 'live' ? 'test' : 'live';
    for (const [name, spec] of Object.entries(compiled.declared)) {
      const mark = spec[`${other}_mark`];
      if (mark && values[name]?.[0]?.includes(mark)) {
        throw new Error(`is ${mode}, but ${name} is for ${other} mode. Change one of them.`);
      }
    }
  },
  checkLive(settings, { restrictsSources }) {
    checkAmountSamples(settings);
    if (settings.compiled.callbacks.trustsAccountUrl && !restrictsSources) {
      throw new Error(
        "is live, and anyone who learns its one callback URL could settle its transfers. Set allowed_sources to the provider's addresses.",
      );
    }
  },
  baseUrl(mode, { compiled }) {
    const url = compiled.definition.base_url[mode];
    if (url) return url;
    if (!compiled.definition.base_url.live)
      throw new Error(
        `is ${mode}, but the definition has no host for that. Give the one from the provider as base_url.`,
      );
    throw new Error(
      'is test, but this provider has no test host, so real money would move. Set live, or give a base_url.',
    );
  },
  open: ({ compiled, values, stamps }, kit) =>
    compiled.open(
      session(
        kit,
        compiled.declared,
        values,
        stamps.map(({ operation }) => operation),
      ),
    ),
};
