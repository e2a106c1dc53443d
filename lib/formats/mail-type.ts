const HEADERS = /^(?:[!-9;-~]+:[^\n]*\n(?:[ \t][^\n]*\n)*)+/;
const MAIL_FIELDS =
  /^(?:from|to|date|subject|message-id|received|return-path|mime-version|delivered-to|newsgroups):/gim;

/** The type of a message, a mailbox or a page saved as MHTML, from its first bytes with a character for each. */
export function mailTypeOf(start: string): 'message/rfc822' | 'application/mbox' | 'multipart/related' | undefined {
  const [opening = '', separator] = /^(?:\xef\xbb\xbf)?(From [^\n]*\n)?/.exec(start) ?? [];
  const headers = HEADERS.exec(start.slice(opening.length))?.[0] ?? '';
  const fields = new Set(headers.match(MAIL_FIELDS)?.map((field) => field.toLowerCase()));
  if (separator) return fields.size > 0 ? 'application/mbox' : undefined;
  if (fields.has('mime-version:') && !fields.has('to:') && /^content-type:\s*multipart\/related/im.test(headers))
    return 'multipart/related';
  return fields.size >= 2 ? 'message/rfc822' : undefined;
}
