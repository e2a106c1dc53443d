import types from 'mime-db';

/** Types that mime-db lacks, or whose usual extension it does not put first. */
const OWN: Record<string, string[]> = {
  'application/macwriteii': ['mcw'],
  'application/octet-stream': [],
  'application/vnd.lotus-1-2-3': ['wk1', 'wk3', 'wk4', 'wks', '123'],
  'application/vnd.ms-works': ['wps', 'wks', 'xlr', 'wdb'],
  'audio/mpeg': ['mp3', 'mp2', 'mpga'],
  'audio/ogg': ['ogg', 'oga', 'opus', 'spx'],
  'audio/vnd.wave': ['wav'],
  'audio/x-pn-realaudio': ['ra', 'ram'],
  'image/jpeg': ['jpg', 'jpeg', 'jpe', 'jfif'],
  'text/plain': ['txt', 'text', 'csv', 'tsv', 'log'],
  'video/mpeg': ['mpg', 'mpeg', 'mpe', 'm1v', 'm2v'],
  'video/quicktime': ['mov', 'qt'],
};

export const extensionsOfType = (type: string): readonly string[] =>
  (Object.hasOwn(OWN, type) ? OWN[type] : types[type]?.extensions) ?? [];

/** In lower case. Empty if the name has none. */
export const extensionOfName = (name: string): string => /\.([a-z\d]{1,10})$/i.exec(name)?.[1]?.toLowerCase() ?? '';

/** The name's own extension if it suits the type, or else the type's usual one. Empty if neither has any. */
export function extensionFor(type: string, name: string): string {
  const [known, own] = [extensionsOfType(type), extensionOfName(name)];
  return known.includes(own) ? own : (known[0] ?? own);
}
