/** The sheets of an .xlsx workbook, each as a stream of rows. */
import { posix } from 'node:path';
import { type Cell, TableError } from './cell.js';
import { type Shared, sheetRows, textIn } from './sheet.js';
import { Parts, tooLarge } from './workbook-parts.js';

export type Sheet = { name: string; rows(onProgress?: (fraction: number) => void): AsyncGenerator<Cell[]> };

/** `kind` is the last word of the relationship's type, such as `worksheet` or `styles`. */
type Related = { id: string | undefined; kind: string; part: string };

const WORKBOOK = 'xl/workbook.xml';
const MOST_SHEETS = 50;
const DAY_ZERO = { usual: Date.UTC(1899, 11, 30), date1904: Date.UTC(1904, 0, 1) };
const BUILT_IN_DATE_FORMAT = /^(1[4-9]|2[0-27-9]|3[0-6]|4[5-7]|5[0-8])$/;
/** Quoted text, escaped letters, and colours or locales in brackets. */
const LITERALS = /"[^"]*"|[\\_*].|\[[^[\]]*\]/g;

const explained = (error: unknown): TableError =>
  error instanceof TableError
    ? error
    : new TableError('This zip file or workbook is damaged. Download or export it again.', { cause: error });

async function relatedParts(parts: Parts): Promise<Related[]> {
  const related: Related[] = [];
  await parts.forEach('xl/_rels/workbook.xml.rels', ({ attributes: { Id: id, Type: type, Target: target } }) => {
    if (!type || !target) return;
    const part = posix.resolve('/xl', target).slice(1);
    if (parts.has(part)) related.push({ id, kind: posix.basename(type), part });
  });
  return related;
}

async function sharedStrings(parts: Parts, part: string): Promise<string[]> {
  const strings: string[] = [];
  let text = '';
  await parts.forEach(part, (element) => {
    text += textIn(element);
    if (element.name !== 'si') return;
    strings.push(text);
    text = '';
  });
  return strings;
}

/** Only its format tells a date cell from a number. */
async function dateStyles(parts: Parts, part: string): Promise<Set<number>> {
  const isDateFormat = new Map<string, boolean>();
  const styles = new Set<number>();
  let style = 0;
  await parts.forEach(part, ({ name, parent, attributes: { numFmtId: format = '0', formatCode = '' } }) => {
    if (parent === 'numFmts') isDateFormat.set(format, /[dmyh]/i.test(formatCode.replace(LITERALS, '')));
    if (name !== 'xf' || parent !== 'cellXfs') return;
    if (isDateFormat.get(format) ?? BUILT_IN_DATE_FORMAT.test(format)) styles.add(style);
    style += 1;
  });
  return styles;
}

/** `sheets` has each sheet's name by its part. */
async function readContents(parts: Parts): Promise<{ sheets: Map<string, string>; shared: Shared }> {
  if (!parts.has(WORKBOOK)) {
    throw new TableError(
      'This is a zip archive or a document, and not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV.',
    );
  }
  const related = await relatedParts(parts);
  const worksheets = new Map(related.filter(({ kind }) => kind === 'worksheet').map(({ id, part }) => [id, part]));
  const sheets = new Map<string, string>();
  let dayZero = DAY_ZERO.usual;
  await parts.forEach(WORKBOOK, ({ name, attributes }) => {
    if (name === 'workbookPr' && /^(1|true)$/.test(attributes.date1904 ?? '')) dayZero = DAY_ZERO.date1904;
    const [, id] = Object.entries(attributes).find(([key]) => key.endsWith(':id')) ?? [];
    const part = name === 'sheet' && worksheets.get(id);
    if (part) sheets.set(part, attributes.name ?? '');
  });
  if (sheets.size === 0) throw new Error('The workbook has no sheet');
  if (sheets.size > MOST_SHEETS) throw tooLarge(`it has over ${MOST_SHEETS} sheets`);
  const [strings, styles] = ['sharedStrings', 'styles'].map((wanted) => related.find(({ kind }) => kind === wanted));
  const shared = {
    strings: strings ? await sharedStrings(parts, strings.part) : [],
    dateStyles: styles ? await dateStyles(parts, styles.part) : new Set<number>(),
    dayZero,
  };
  return { sheets, shared };
}

async function* rowsOf(path: string, part: string, shared: Shared, onProgress?: (fraction: number) => void) {
  let parts: Parts | undefined;
  try {
    parts = await Parts.open(path);
    yield* sheetRows(parts.elements(part, onProgress), shared);
  } catch (error) {
    throw explained(error);
  } finally {
    parts?.close();
  }
}

export async function openWorkbook(path: string): Promise<Sheet[]> {
  try {
    const parts = await Parts.open(path);
    const { sheets, shared } = await readContents(parts).finally(() => parts.close());
    return [...sheets].map(([part, name]) => ({ name, rows: (onProgress) => rowsOf(path, part, shared, onProgress) }));
  } catch (error) {
    throw explained(error);
  }
}
