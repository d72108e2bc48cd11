/** Bodies in JSON, XML or a form, all read into the same shape. */
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import qs from 'qs';
import { type Json, parseJson } from './json.js';

export type Format = 'json' | 'xml' | 'form';

const MOST_XML_CHARACTERS = 256 * 1024;

const xml = new XMLParser({
  parseTagValue: false,
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  removeNSPrefix: true,
  ignoreDeclaration: true,
  ignorePiTags: true,
  // Without this, a character that is written by its number stays as it was written.
  htmlEntities: true,
  maxNestedTags: 32,
});

/**
 * Elements go by their names without a prefix, attributes by `@name`, and the text beside attributes by `#text`.
 * Undefined for a web page, and for XML that is cut off, too large or too deep, or that defines entities.
 */
export function parseXml(bytes: Buffer | string): Json | undefined {
  if (bytes.length > MOST_XML_CHARACTERS) return undefined;
  // Some providers name a DTD, which is never fetched. One that is written out could define entities.
  const text = bytes
    .toString()
    .trim()
    .replace(/<!DOCTYPE[^<>[]*>/, '');
  if (/<!(DOCTYPE|ENTITY)/i.test(text)) return undefined;
  try {
    const parsed = XMLValidator.validate(text) === true ? xml.parse(text) : {};
    const [root, ...others] = Object.keys(parsed);
    return root && root.toLowerCase() !== 'html' && others.length === 0 ? parsed : undefined;
  } catch {
    return undefined;
  }
}

const XML_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;' };

/** Safe in an element or an attribute. XML cannot carry most control characters, so they become spaces. */
export const escapeXml = (text: string): string =>
  text.replace(/[&<>"']|(?![\t\n\r])\p{Cc}/gu, (mark) => XML_ESCAPES[mark] ?? ' ');

/** A secret as it may be written in JSON, XML, a URL or a form. */
export function everySpelling(secret: string): string[] {
  const inUrl = encodeURIComponent(secret.toWellFormed());
  const inForm = qs.stringify({ '': secret.toWellFormed() }).slice(1);
  const inJson = [JSON.stringify(secret).slice(1, -1), secret.replaceAll('/', '\\/')];
  return [...new Set([secret, inUrl, inForm, inForm.replaceAll('%20', '+'), ...inJson, escapeXml(secret)])];
}

export const parseForm = (encoded: Buffer | string): Json =>
  qs.parse(encoded.toString(), { allowDots: true, ignoreQueryPrefix: true }) as Json;

/** Undefined for a body that is not in this format, such as a proxy's error page. */
export function parseBody(bytes: Buffer | string, format: Format = 'json'): Json | undefined {
  if (format === 'json') return parseJson(bytes);
  if (format === 'xml') return parseXml(bytes);
  const text = bytes.toString().trim();
  return /^[\w.%[\]-]+=/.test(text) ? parseForm(text) : undefined;
}
