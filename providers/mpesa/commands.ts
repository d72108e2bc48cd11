/** The initiator's requests. Daraja only queues each one, and posts its result later. */
import { type Attempt, type HttpReply, only, type Refusal, type Reply, refs, text } from '../../src/adapter/index.js';
import { type Daraja, isQueued } from './daraja.js';
import { originatorOf } from './results.js';
import { refusalOf, tryLater, withoutVerdict } from './statuses.js';

export const NO_ID_TO_QUERY = only({ kind: 'unknown' });

export const answerAt = ({ settings }: Daraja, url: string) => ({
  SecurityCredential: settings.security_credential,
  ResultURL: url,
  QueueTimeOutURL: `${url}/timeout`,
});

export function queryByCommand(daraja: Daraja, path: string, resultUrl: string, command: object): Promise<HttpReply> {
  const initiator = { Initiator: daraja.settings.initiator_name, IdentifierType: '4' };
  return daraja.query(path, { ...initiator, ...answerAt(daraja, resultUrl), ...command });
}

export async function queryStatus(daraja: Daraja, attempt: Attempt, shortcode: string, id: object): Promise<Reply> {
  const command = { CommandID: 'TransactionStatusQuery', PartyA: shortcode, Remarks: 'Status', ...id };
  const reply = await queryByCommand(daraja, '/mpesa/transactionstatus/v1/query', attempt.callbackUrl, command);
  return isQueued(reply) ? { observations: [] } : withoutVerdict(reply);
}

export function queued({ json }: HttpReply, originator?: string): Reply {
  const conversation = text(json, 'ConversationID');
  const about = refs({ conversation, originator });
  return { observations: [{ about, providerReference: conversation, kind: 'pending' }] };
}

export const refused = (reply: HttpReply): Reply | Refusal => refusalOf(reply) ?? withoutVerdict(reply);

/**
 * Reads the reply to a request that carries no id of ours. The reply has Safaricom's id, by which it can be queried.
 */
export const queuedUnderTheirId = (reply: HttpReply): Reply | Refusal =>
  isQueued(reply) ? queued(reply, text(reply.json, 'OriginatorConversationID')) : (tryLater(reply) ?? refused(reply));

export async function queryByOriginator(daraja: Daraja, attempt: Attempt, shortcode: string): Promise<Reply> {
  const OriginalConversationID = originatorOf(attempt);
  return OriginalConversationID ? queryStatus(daraja, attempt, shortcode, { OriginalConversationID }) : NO_ID_TO_QUERY;
}
