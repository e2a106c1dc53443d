const ENCODINGS: Record<number, string> = {
  866: 'ibm866',
  874: 'windows-874',
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
  1200: 'utf-16le',
  10000: 'macintosh',
  10007: 'x-mac-cyrillic',
  20866: 'koi8-r',
  28592: 'iso-8859-2',
  32768: 'macintosh',
  50220: 'iso-2022-jp',
  65001: 'utf-8',
};

/** The encoding that Windows knows by a number. */
export const encodingOfCodePage = (page = 1252): string =>
  ENCODINGS[page] ?? (page >= 1250 && page <= 1258 ? `windows-${page}` : 'windows-1252');

/** By the primary language of a Windows language id. */
const LANGUAGE_PAGES: [page: number, languages: number[]][] = [
  [1250, [0x05, 0x0e, 0x15, 0x18, 0x1a, 0x1b, 0x1c, 0x24]],
  [1251, [0x02, 0x19, 0x22, 0x23, 0x2f]],
  [1253, [0x08]],
  [1254, [0x1f]],
  [1255, [0x0d]],
  [1256, [0x01, 0x20, 0x29]],
  [1257, [0x25, 0x26, 0x27]],
  [874, [0x1e]],
  [932, [0x11]],
  [949, [0x12]],
  [936, [0x04]],
];

export const encodingOfLanguage = (id: number): string =>
  encodingOfCodePage(id === 0x404 ? 950 : LANGUAGE_PAGES.find(([, languages]) => languages.includes(id & 0x3ff))?.[0]);
