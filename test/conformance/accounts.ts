/** Every account that must pass the conformance suite: one for each coded adapter, and one for each YAML definition. */
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { YamlFile } from '../../providers/declarative/yaml-file.js';
import { adapters } from '../../providers/index.js';
import { pawapayProtocol } from '../../providers/pawapay/simulator.js';
import { simulators } from '../../providers/simulators.js';
import { waveProtocol } from '../../providers/wave/simulator.js';
import { FAKES } from '../declarative/fakes/index.js';

const coded = adapters
  .filter(({ name }) => name !== 'declarative')
  .map(({ name }) => [name, { adapter: name, protocol: simulators[name]() }]);

/** Vodacom's definition keeps a refused session for a minute, which is longer than a test can wait. */
const vodacom = new YamlFile('providers/declarative/definitions/vodacom-mpesa.yaml').value;
vodacom.auth.login.renew_after = undefined;
const SETTINGS = { 'vodacom-mpesa': { definition: vodacom } };

const defined = Object.entries(FAKES).map(([name, fake]) => [
  name,
  { adapter: 'declarative', protocol: fake(), settings: SETTINGS[name] },
]);

/** A coded adapter's simulator, driven by a definition that describes one of its flows. */
function described(fixture, protocol, flowName, settingNames) {
  const definition_file = fileURLToPath(new URL(`../declarative/fixtures/${fixture}.yaml`, import.meta.url));
  const credentials = Object.fromEntries(settingNames.map((name) => [name, protocol.settings[name]]));
  const flows = protocol.flows.filter(({ name }) => name === flowName);
  const settings = { definition_file, ...credentials };
  return [fixture, { adapter: 'declarative', protocol: { ...protocol, flows, settings } }];
}

const ACCOUNTS = [
  ...coded,
  ...defined,
  described('wave-payouts', waveProtocol({ signedRequests: true }), 'payout', ['api_key', 'request_signing_secret']),
  described('pawapay-refunds', pawapayProtocol({ signedCallbacks: false }), 'prompt', ['api_token']),
];

/** Jest gives a whole file to one worker, so the accounts are dealt out to the files `part-N.test.ts`. */
export function accountsOfPart(part) {
  const parts = readdirSync(new URL('.', import.meta.url)).filter((name) => name.startsWith('part-')).length;
  return ACCOUNTS.filter((_, index) => index % parts === part - 1);
}
