const COLUMNS = 'id, transfer_id, sequence, type, delta, created_at';

/** SQL that stands for the table `events` wherever events are counted or added up, since it includes the pruned ones. */
export const ALL_EVENTS = `(select ${COLUMNS} from events union all select ${COLUMNS} from pruned_events)`;
