import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readings } from './replaying.js';

const FOLDER = new URL('transcripts/', import.meta.url);

// Every file that `momogate providers certify --transcript` wrote is a test once it is in the folder.
test.each(readdirSync(FOLDER).filter((file) => /\.json$/i.test(file)))('%s is read as it says', async (file) => {
  const transcript = JSON.parse(readFileSync(new URL(file, FOLDER), 'utf8'));
  expect({ format: transcript.format, hasEntries: transcript.entries.length > 0 }).toEqual({
    format: 1,
    hasEntries: true,
  });
  const { now, recorded } = await readings(transcript);
  expect(now).toEqual(recorded);
});
