import { blocksToPaste, HOW_TO_MAP, listCodes, meaningInWords, type UnlistedCode } from '../../codes/list.js';
import { Ago, TransferLink } from '../parts/bits.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import type { Site } from '../site.js';
import { count } from '../words.js';

function WhereSeen({ seen_in }: Pick<UnlistedCode, 'seen_in'>) {
  return (
    <>
      {seen_in.map(({ explanation, sample, transfer_id }) => (
        <details>
          <summary>{explanation}</summary>
          <pre>{sample}</pre>
          {transfer_id && <TransferLink id={transfer_id}>The last transfer that met it</TransferLink>}
        </details>
      ))}
    </>
  );
}

export function codesPage(site: Site): void {
  site.needing('read').page('/codes', async () => {
    const codes = await listCodes(site.gateway);
    const blocks = blocksToPaste(codes);
    return (
      <Page title="Unlisted codes" section="Cases">
        <Heading title="Unlisted codes" lead="What providers said that their adapters could not read." />
        {blocks.length > 0 && (
          <Card title="Give them a meaning" tone="warn">
            <p>{HOW_TO_MAP}</p>
            {blocks.map((block) => (
              <pre>{block}</pre>
            ))}
          </Card>
        )}
        <Card title="Codes that have been met">
          <Table
            rows={codes}
            empty="No unlisted code has been met."
            figures={['Seen', 'Waiting']}
            columns={{
              Code: ({ code }) => <code>{code}</code>,
              Account: ({ provider }) => provider,
              Where: ({ seen_in }) => <WhereSeen seen_in={seen_in} />,
              Seen: (one) => count(one.count),
              Waiting: ({ waiting }) => count(waiting),
              First: ({ first_seen }) => <Ago at={first_seen} />,
              Last: ({ last_seen }) => <Ago at={last_seen} />,
              Meaning: meaningInWords,
            }}
          />
        </Card>
      </Page>
    );
  });
}
