import type { Gateway } from '../runtime/gateway.js';
import { type Undone, undoImport, undoneInWords } from '../statements/undo.js';
import { audit } from './audit.js';

/** Undoes a statement import, and records in the audit log who did so and why. */
export const undoImportBy = (gateway: Gateway, importId: number, actor: string, reason: string): Promise<Undone> =>
  undoImport(gateway, importId, (undone, sql) =>
    audit(gateway, { actor, action: 'undid_import', summary: undoneInWords(undone), reason }, sql),
  );
