import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { MIB } from './bytes.js';

const TYPES = {
  text: { element: { type: 'BYTE_ARRAY', converted_type: 'UTF8' }, parse: (cell: string) => cell },
  integer: { element: { type: 'INT64' }, parse: (cell: string) => (cell === '' ? null : BigInt(cell)) },
  number: { element: { type: 'DOUBLE' }, parse: (cell: string) => (cell === '' ? null : Number(cell)) },
} as const;

/** A row group is held in memory until it is written. */
const GROUP_CHARACTERS = 16 * MIB;
const GROUP_ROWS = 200_000;

/** A Parquet file of rows that are given as text. */
export async function* parquetFile(
  columns: readonly { name: string; type: keyof typeof TYPES }[],
  batches: AsyncIterable<string[][]>,
): AsyncGenerator<Buffer> {
  const bytes = new ByteWriter();
  const file = new ParquetWriter({
    writer: bytes,
    statisticsTruncateLength: 64,
    schema: [
      { name: 'root', num_children: columns.length },
      ...columns.map(({ name, type }) => ({ name, repetition_type: 'OPTIONAL' as const, ...TYPES[type].element })),
    ],
  });
  const take = () => {
    const written = Buffer.from(bytes.getBuffer());
    bytes.index = 0;
    return written;
  };
  let rows: string[][] = [];
  let size = 0;
  async function writeGroup() {
    const columnData = columns.map(({ name, type }, index) => ({
      name,
      data: rows.map((row) => TYPES[type].parse(row[index] ?? '')),
      offsetIndex: false,
    }));
    await file.write({ columnData, rowGroupSize: rows.length });
    [rows, size] = [[], 0];
    return take();
  }
  for await (const batch of batches) {
    for (const row of batch) {
      for (const cell of row) size += cell.length;
      if (rows.push(row) >= GROUP_ROWS || size >= GROUP_CHARACTERS) yield await writeGroup();
    }
  }
  if (rows.length > 0) yield await writeGroup();
  await file.finish();
  yield take();
}
