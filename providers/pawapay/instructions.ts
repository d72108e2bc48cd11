/** What a payer must dial on a network that sends no PIN prompt. pawaPay's configuration is the authority. */
import { field, HOUR, type Http, type Json, type Kit, list, lookUp, required, text } from '../../src/adapter/index.js';

const LOOK_IN_MENU = 'Open your mobile money menu, and approve the payment.';

function instructionIn(deposit: Json | undefined): string {
  if (text(deposit, 'pinPrompt') !== 'MANUAL') return '';
  const [channel] = list(deposit, 'pinPromptInstructions.channels');
  const steps = list(channel, 'instructions.en').flatMap((step) => text(step, 'text')?.replace(/\.$/, '') ?? []);
  return steps.length > 0 ? `${steps.join('. ')}.` : (dialling(text(channel, 'variables.shortCode')) ?? LOOK_IN_MENU);
}

export const dialling = (code: string | undefined): string | undefined =>
  code && `Dial ${code}, and approve the payment.`;

function instructionsIn(configuration: Json): Record<string, string> {
  const providers = list(configuration, 'countries').flatMap((country) => list(country, 'providers'));
  return Object.fromEntries(
    providers.map((provider) => [
      required(provider, 'provider'),
      list(provider, 'currencies')
        .map((currency) => instructionIn(field(currency, 'operationTypes.DEPOSIT')))
        .find(Boolean) ?? '',
    ]),
  );
}

/** Empty for a network that prompts the payer, and undefined where pawaPay does not say or cannot be reached. */
export async function instructionFor(
  provider: string | undefined,
  kit: Kit,
  fetchConfiguration: (http: Http) => Promise<Json>,
): Promise<string | undefined> {
  const load = async (http: Http) => ({
    value: JSON.stringify(instructionsIn(await fetchConfiguration(http))),
    expiresInMs: HOUR,
  });
  const known = await kit.cached({ name: 'instructions', load }).catch(() => '{}');
  return lookUp(JSON.parse(known) as Record<string, string>, provider);
}
