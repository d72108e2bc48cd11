/** What the audit log records. */
export type AuditAction =
  | 'proposed'
  | 'approved'
  | 'rejected'
  | 'withdrew'
  | 'lapsed'
  | 'closed_case'
  | 'asked_provider'
  | 'cancelled'
  | 'redelivered'
  | 'imported_statement'
  | 'undid_import'
  | 'recorded_float'
  | 'batch'
  | 'exported'
  | 'paused'
  | 'resumed'
  | 'erased'
  | 'retention_overridden'
  | 'keys_rotated'
  | 'recovered'
  | 'signed_in'
  | 'sign_in_barred'
  | 'sign_in_refused'
  | 'code_refused'
  | 'saw_documents'
  | 'replayed'
  | 'registered'
  | 'configured'
  | 'log_sealed'
  | 'log_broken'
  | 'operator_changed';

export type AuditEntry = {
  actor: string;
  action: AuditAction;
  transferId?: string | null;
  summary: string;
  /** What a person typed. It may name a customer, so it is kept sealed beside the log, and is shown after the summary. */
  reason?: string | null;
};
export type AuditRow = AuditEntry & { id: string; at: Date; hash: string | null };
