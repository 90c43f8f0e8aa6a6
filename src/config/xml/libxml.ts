import type * as Libxml from 'libxml2-wasm';

export type { Libxml };

/** Parses text that is already decoded, and reads nothing that the text refers to. The caller disposes the result. */
export function parseWithLibxml({ XmlDocument, ParseOption }: typeof Libxml, text: string): Libxml.XmlDocument {
  const option = ParseOption.XML_PARSE_NO_XXE | ParseOption.XML_PARSE_NONET | ParseOption.XML_PARSE_IGNORE_ENC;
  return XmlDocument.fromBuffer(Buffer.from(text), { option });
}
