import { expect, test } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import { TableError } from '../../src/statements/tables/cell.js';
import { openTables } from '../../src/statements/tables/table.js';
import { useFiles } from './files.js';

const write = useFiles();

const relationship = (kind, target) =>
  `<Relationship Id="${kind}" Type="http://example.com/${kind}" Target="${target}"/>`;
const partsOf = (rows, { strings = '', styles = '', properties = '' } = {}) => ({
  'xl/workbook.xml': `<workbook>${properties}<sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>`,
  'xl/_rels/workbook.xml.rels': `<Relationships>${relationship('worksheet', '/xl/Data.xml')}${relationship('sharedStrings', 'strings.xml')}${relationship('styles', 'styles.xml')}</Relationships>`,
  'xl/data.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
  'xl/strings.xml': `<sst>${strings}</sst>`,
  'xl/styles.xml': `<styleSheet>${styles}</styleSheet>`,
});
const zip = (parts) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])), { level: 1 }),
  );
const workbook = (...content) => zip(partsOf(...content));

/** The same archive with its sizes in Zip64 fields, as a server that streams one writes them. */
function asZip64(archive) {
  const end = Buffer.from(archive.subarray(-22));
  const start = end.readUInt32LE(16);
  const directory = [];
  for (let at = start; at < archive.length - 22; at += directory.at(-2).length) {
    const record = Buffer.from(archive.subarray(at, at + 46 + archive.readUInt16LE(at + 28)));
    const sizes = Buffer.alloc(20);
    sizes.writeUInt32LE(0x10_0001);
    sizes.writeUInt32LE(record.readUInt32LE(24), 4);
    sizes.writeUInt32LE(record.readUInt32LE(20), 12);
    record.fill(0xff, 20, 28).writeUInt16LE(sizes.length, 30);
    directory.push(record, sizes);
  }
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  return Buffer.concat([archive.subarray(0, start), ...directory, end]);
}

async function read(content) {
  const { tables } = await openTables(write(content));
  const rows = [];
  for await (const row of tables[0].rows()) rows.push(row);
  return rows;
}

const text = (words) => `<c t="inlineStr"><is><t>${words}</t></is></c>`;

test('a Zip64 workbook is read', async () => {
  expect(await read(asZip64(workbook(`<row>${text('A &amp; B')}</row>`)))).toEqual([['A & B']]);
});

test('rows and cells with no address follow those before them', async () => {
  const rows = `<row>${text('A')}<c/><c><v>3</v></c></row><row/><row r="4"><c r="C4" t="b"><v>1</v></c>${text('0772')}</row>
    <row><c><f>A1</f><v>12345678901234567</v></c><c t="e"><v>#N/A</v></c><c r="XFD5" s="1"/></row><row r="1048576"/>`;
  expect(await read(workbook(rows))).toEqual([
    ['A', '', { number: '3' }],
    [],
    [],
    ['', '', 'true', '0772'],
    [{ number: '12345678901234567' }, '#N/A'],
  ]);
});

test('text is read whole, whether it is shared, in runs or under a prefix', async () => {
  const strings = '<si><t/></si><si><r><t>Ama </t></r><r><t>Mensah_x000D_</t></r><rPh><t>guide</t></rPh></si>';
  const rows = '<x:row><x:c t="s"><x:v>1</x:v></x:c><x:c t="str"><x:v><![CDATA[<é>]]></x:v></x:c></x:row>';
  expect(await read(workbook(rows, { strings }))).toEqual([['Ama Mensah\r', '<é>']]);
});

test.each([
  ['', '46085.5'],
  ['<workbookPr date1904="1"/>', '44623.5'],
])('a format tells a date from a number %s', async (properties, days) => {
  const styles = `<numFmts><numFmt numFmtId="164" formatCode="dd/mm/yyyy"/><numFmt numFmtId="165" formatCode="[Red]&quot;KSh&quot; 0.00"/></numFmts>
    <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="22"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>`;
  const cells = [0, 1, 2, 3].map((style) => `<c s="${style}"><v>${days}</v></c>`).join('');
  expect(await read(workbook(`<row>${cells}</row>`, { styles, properties }))).toEqual([
    [{ number: days }, '2026-03-04T12:00:00', '2026-03-04T12:00:00', { number: days }],
  ]);
});

function understated() {
  const archive = workbook(`<row>${text('A')}</row>`.repeat(20_000));
  archive.writeUInt32LE(100, archive.lastIndexOf('xl/data.xml') - 46 + 24);
  return archive;
}
const oneLongString = { strings: `<si><t>${'x'.repeat(500_000)}</t></si>` };
const withEntity = { 'xl/data.xml': '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>' };

test.each([
  ['a part that is larger than it says', understated, /damaged/],
  ['deep nesting', () => workbook('<a>'.repeat(100_000)), /nested over 50/],
  ['an endless value', () => workbook(`<row>${text('x'.repeat(2_000_000))}</row>`), /over 1 MB/],
  ['a far-off row', () => workbook(`<row r="9999999999">${text('A')}</row>`), /span over 5,000,000 cells/],
  [
    'one long string in every cell',
    () => workbook('<row><c t="s"><v>0</v></c></row>'.repeat(500), oneLongString),
    /200 MB of text/,
  ],
  ['an entity', () => zip({ ...partsOf(''), ...withEntity }), /damaged/],
  ['a zip of other files', () => zip({ 'march.csv': 'a,b' }), /zip archive or a document/],
  ['a photograph', () => Buffer.from('ffd8ffe000104a46', 'hex'), /a picture/],
  ['a PDF', () => '%PDF-1.7\n', /a PDF/],
  ['a log-in page', () => '\n<!DOCTYPE html><html>', /a web page/],
  ['an error in JSON', () => '{"error": "expired"}', /JSON/],
])('refuses %s', async (_, make, message) => {
  const error = await read(make()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TableError);
  expect(error.message).toMatch(message);
});
