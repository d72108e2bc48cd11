/** What a payer must dial on a network that sends no PIN prompt. pawaPay's configuration is the authority. */
import { field, HOUR, type Http, type Json, list, lookUp, required, text } from '../../src/adapter/index.js';
import { type Account, get } from './account.js';

const LOOK_IN_MENU = 'Open your mobile money menu, and approve the payment.';

function instructionIn(deposit: Json | undefined): string {
  if (text(deposit, 'pinPrompt') !== 'MANUAL') return '';
  const [channel] = list(deposit, 'pinPromptInstructions.channels');
  const steps = list(channel, 'instructions.en').flatMap((step) => text(step, 'text')?.replace(/\.$/, '') ?? []);
  return steps.length > 0 ? `${steps.join('. ')}.` : (dialling(text(channel, 'variables.shortCode')) ?? LOOK_IN_MENU);
}

const dialling = (code: string | undefined): string | undefined => code && `Dial ${code}, and approve the payment.`;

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

/**
 * Empty for a network that prompts the payer. Where pawaPay does not say, or cannot be reached, the account's own table
 * of networks decides.
 */
export async function instructionFor(account: Account, provider: string | undefined): Promise<string | undefined> {
  const { settings, kit } = account;
  const load = async (http: Http) => ({
    value: JSON.stringify(instructionsIn(await get(account, '/v2/active-conf', http))),
    expiresInMs: HOUR,
  });
  const known = await kit.cached({ name: 'instructions', load }).catch(() => '{}');
  const usual = dialling(settings.networks.find(({ code }) => code === provider)?.dial);
  return lookUp(JSON.parse(known) as Record<string, string>, provider) ?? usual;
}
