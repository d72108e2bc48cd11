/**
 * A workbook is a zip file of XML parts. This streams them, with limits so that a crafted file cannot exhaust memory.
 */
import { SaxesParser } from 'saxes';
import yauzl from 'yauzl';
import { TableError } from './cell.js';

const MOST_UNPACKED_MB = 64;
const MOST_PARTS = 2000;
const MOST_DEPTH = 50;
const MOST_BETWEEN_TAGS = 1_000_000;

/** Names have no namespace prefix. `parent` is the element that this one is in. */
export type Element = { name: string; parent: string | undefined; attributes: Record<string, string>; text: string };

export const tooLarge = (why: string) => new TableError(`The workbook is too large: ${why}. Save it as CSV.`);

const localName = (name: string) => name.slice(name.indexOf(':') + 1);

/** A parser that gives each element once it has ended, and so after those within it. */
function elementParser(onElement: (element: Element) => void): SaxesParser {
  const parser = new SaxesParser();
  const open: Element[] = [];
  const addText = (text: string) => {
    const element = open.at(-1);
    if (element) element.text += text;
  };
  parser.on('opentag', ({ name, attributes }) => {
    const depth = open.push({ name: localName(name), parent: open.at(-1)?.name, attributes, text: '' });
    if (depth > MOST_DEPTH) throw tooLarge(`it is nested over ${MOST_DEPTH} levels deep`);
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => onElement(open.pop() as Element));
  return parser;
}

export class Parts {
  private constructor(
    private readonly zip: yauzl.ZipFile,
    private readonly entries: Map<string, yauzl.Entry>,
  ) {}

  /** The sizes that the zip file states can be trusted, because the library fails any part that turns out larger. */
  static async open(path: string): Promise<Parts> {
    const zip = await yauzl.openPromise(path, { autoClose: false });
    try {
      if (zip.entryCount > MOST_PARTS) throw tooLarge(`it has over ${MOST_PARTS.toLocaleString('en')} parts`);
      const entries = new Map<string, yauzl.Entry>();
      let bytes = 0;
      for await (const entry of zip.eachEntry()) {
        entries.set(entry.fileName.toLowerCase(), entry);
        bytes += entry.uncompressedSize;
      }
      if (bytes > MOST_UNPACKED_MB * 2 ** 20) throw tooLarge(`it unpacks to over ${MOST_UNPACKED_MB} MB`);
      return new Parts(zip, entries);
    } catch (error) {
      zip.close();
      throw error;
    }
  }

  has(name: string): boolean {
    return this.entries.has(name.toLowerCase());
  }

  /** A part's elements, a batch at a time, since a promise for each would be slow. */
  async *elements(name: string, onProgress?: (fraction: number) => void): AsyncGenerator<Element[]> {
    const entry = this.entries.get(name.toLowerCase());
    if (!entry) throw new Error(`The workbook has no part ${name}`);
    const ended: Element[] = [];
    const parser = elementParser((element) => ended.push(element));
    const decoder = new TextDecoder();
    let [read, sinceLastEnd] = [0, 0];
    for await (const chunk of (await this.zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      parser.write(decoder.decode(chunk, { stream: true }));
      read += chunk.length;
      sinceLastEnd = ended.length > 0 ? 0 : sinceLastEnd + chunk.length;
      if (sinceLastEnd > MOST_BETWEEN_TAGS) throw tooLarge('one of its values is over 1 MB');
      onProgress?.(read / entry.uncompressedSize);
      yield ended.splice(0);
    }
    parser.close();
  }

  async forEach(name: string, visit: (element: Element) => void): Promise<void> {
    for await (const batch of this.elements(name)) for (const element of batch) visit(element);
  }

  close(): void {
    this.zip.close();
  }
}
