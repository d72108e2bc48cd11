import { fileURLToPath } from 'node:url';
import { YamlFile } from '../../providers/declarative/yaml-file.js';
import { pawapayProtocol } from '../../providers/pawapay/simulator.js';
import { waveProtocol } from '../../providers/wave/simulator.js';
import { conformance } from '../conformance/suite.js';
import { FAKES } from './fakes/index.js';

/** Vodacom's definition keeps a refused session for a minute, which is longer than a test can wait. */
const vodacom = new YamlFile('providers/declarative/definitions/vodacom-mpesa.yaml').value;
vodacom.auth.login.renew_after = undefined;
const SETTINGS = { 'vodacom-mpesa': { definition: vodacom } };

for (const [name, fake] of Object.entries(FAKES))
  conformance(name, { adapter: 'declarative', protocol: fake(), settings: SETTINGS[name] });

/** A coded adapter's simulator, driven by a definition that describes one of its flows. */
function described(fixture, protocol, flowName, settingNames) {
  const definition_file = fileURLToPath(new URL(`fixtures/${fixture}.yaml`, import.meta.url));
  const credentials = Object.fromEntries(settingNames.map((name) => [name, protocol.settings[name]]));
  const flows = protocol.flows.filter(({ name }) => name === flowName);
  conformance(fixture, {
    adapter: 'declarative',
    protocol: { ...protocol, flows, settings: { definition_file, ...credentials } },
  });
}

described('wave-payouts', waveProtocol({ signedRequests: true }), 'payout', ['api_key', 'request_signing_secret']);
described('pawapay-refunds', pawapayProtocol({ signedCallbacks: false }), 'prompt', ['api_token']);
