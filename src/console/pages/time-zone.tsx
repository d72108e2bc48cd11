import { IANAZone } from 'luxon';
import { invalidField } from '../../domain/problem.js';
import { Form, ZoneSelect } from '../parts/form.js';
import { Heading, Page } from '../parts/layout.js';
import type { Site } from '../site.js';

export function timeZonePage(site: Site): void {
  site.needing('read').page('/time-zone', (ctx) => (
    <Page title="Your time zone">
      <Heading title="Your time zone" lead="Pages give you times and days in it. Nobody else's pages change." />
      <div class="card chooser">
        <Form action="/time-zone" submit="Save" look="primary">
          <ZoneSelect label="Time zone" value={ctx.state.session.timeZone} />
        </Form>
      </div>
    </Page>
  ));

  site.needing('read').action('/time-zone', async ({ values: { timeZone = '' }, by }) => {
    if (!IANAZone.isValidZone(timeZone)) throw invalidField('timeZone', 'is not a time zone such as Africa/Nairobi.');
    await site.gateway.database.query('update operators set time_zone = $2 where name = $1', [by, timeZone]);
    return `Your times are now in ${timeZone}.`;
  });
}
