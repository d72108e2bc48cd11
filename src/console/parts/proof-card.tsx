import { divergenceInWords, MOVEMENTS, type WalletProof } from '../../float/proof.js';
import { capitalised, grouped, groupedSum, withPlainTimes } from '../words.js';
import { Badge, TransferLink } from './bits.js';

const Line = ({ name, figure, total }: { name: string; figure: string | null; total?: boolean }) => (
  <div class={total ? 'total' : undefined}>
    <dt>{name}</dt>
    <dd>{figure === null ? 'Unknown' : grouped(figure)}</dd>
  </div>
);

export function ProofCard({ proof }: { proof: WalletProof }) {
  const { wallet, ties, parts_at, unproved } = proof;
  return (
    <section class={`card ${ties === false ? 'bad' : ''}`} aria-label={`Proof of ${wallet}`}>
      <div class="spread">
        <h2>Proof of the {wallet} wallet</h2>
        {ties === null && <Badge tone="plain">Cannot tell</Badge>}
        {ties !== null && <Badge tone={ties ? 'good' : 'bad'}>{ties ? 'Ties' : 'Does not tie'}</Badge>}
      </div>
      {parts_at && (
        <p>
          {withPlainTimes(divergenceInWords(wallet, parts_at, groupedSum))}{' '}
          {parts_at.transfer_id && <TransferLink id={parts_at.transfer_id}>See the transfer</TransferLink>}
        </p>
      )}
      {unproved && <p class="muted">{withPlainTimes(unproved)}</p>}
      <dl class="proof">
        <Line name="Opening" figure={proof.opening} />
        {Object.entries(MOVEMENTS).map(([name, sign]) => (
          <Line
            name={capitalised(`${sign < 0n ? 'less ' : ''}${name.replace('_', '-')}`)}
            figure={proof[name as keyof typeof MOVEMENTS]}
          />
        ))}
        <Line name="Our closing" figure={proof.closing} total />
        <Line name="The provider's closing" figure={proof.provider_closing} />
        <Line name="Unexplained" figure={proof.unexplained} total />
      </dl>
    </section>
  );
}
