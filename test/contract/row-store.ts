import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { collect } from '../../lib/formats/streams.js';
import { type RowRange, type RowStore, updateRow, withPrefix } from '../../lib/ports/row-store.js';

export function rowStoreContract(host: string, open: () => RowStore) {
  describe(`RowStore (${host})`, () => {
    const newKey = () => ({ partition: randomUUID(), sort: 'row' });
    const sorts = async (partition: string, range?: RowRange) =>
      (await collect(open().scan(partition, range))).map(({ sort }) => sort);

    it('keeps any JSON', async () => {
      const [rows, key] = [open(), newKey()];
      expect(await rows.get(key)).toBeUndefined();
      for (const value of [{ text: 'é\0😀', empty: '', list: [1.5, null], nested: {} }, 0, '', false]) {
        await rows.put(key, value);
        expect((await rows.get(key)).value).toEqual(value);
      }
    });

    it('puts and deletes on a condition', async () => {
      const [rows, key] = [open(), newKey()];
      expect(await rows.put(key, 1, { ifVersion: null })).toBe(true);
      expect(await rows.put(key, 2, { ifVersion: null })).toBe(false);
      const { version } = await rows.get(key);
      expect(await rows.put(key, 1, { ifVersion: version })).toBe(true);
      expect(await rows.put(key, 3, { ifVersion: version })).toBe(false);
      expect(await rows.delete(key, { ifVersion: version })).toBe(false);
      expect(await rows.delete(key, { ifVersion: (await rows.get(key)).version })).toBe(true);
      expect(await rows.put(key, 4, { ifVersion: version })).toBe(false);
      expect(await rows.get(key)).toBeUndefined();
    });

    it('loses no concurrent update', async () => {
      const [rows, key] = [open(), newKey()];
      await Promise.all(Array.from({ length: 12 }, () => updateRow<number>(rows, key, (count = 0) => count + 1)));
      expect((await rows.get(key)).value).toBe(12);
    });

    it('scans ranges both ways, in the order of the bytes', async () => {
      const { partition } = newKey();
      const all = ['B', 'a', 'a b', 'a!', 'ab', 'b', 'é', '\uff5e', '😀'];
      await open().batch([
        ...all.map((sort) => ({ partition, sort, value: sort })),
        { partition: `${partition}x`, sort: 'a', value: 0 },
      ]);
      expect(await sorts(partition)).toEqual(all);
      expect(await sorts(partition, { reverse: true })).toEqual(all.toReversed());
      expect(await sorts(partition, { from: 'a', to: 'ab' })).toEqual(['a', 'a b', 'a!']);
      expect(await sorts(partition, { from: 'a', to: 'ab', reverse: true, limit: 2 })).toEqual(['a!', 'a b']);
      expect(await sorts(partition, { to: 'a' })).toEqual(['B']);
      expect(await sorts(partition, { from: 'é', limit: 2 })).toEqual(['é', '\uff5e']);
      expect(await sorts(partition, { from: 'b', to: 'a' })).toEqual([]);
      expect(await sorts(partition, withPrefix('a'))).toEqual(['a', 'a b', 'a!', 'ab']);
    });

    it('takes batches of any size, where the later of two writes wins, and scans past one page', async () => {
      const [rows, { partition }] = [open(), newKey()];
      const names = Array.from({ length: 130 }, (_, index) => String(index).padStart(3, '0'));
      await rows.batch([
        ...names.map((sort) => ({ partition, sort, value: 'x'.repeat(10_000) })),
        { partition, sort: '000', value: undefined },
        { partition, sort: '129', value: 'last' },
      ]);
      expect(await sorts(partition)).toEqual(names.slice(1));
      expect(await sorts(partition, { reverse: true })).toEqual(names.slice(1).reverse());
      expect((await rows.get({ partition, sort: '129' })).value).toBe('last');
      for await (const { sort } of rows.scan(partition, { limit: 30 })) await rows.delete({ partition, sort });
      expect(await sorts(partition)).toEqual(names.slice(31));
    });

    it("enforces DynamoDB's limits, in bytes", async () => {
      const [rows, key] = [open(), newKey()];
      await rows.put({ ...key, sort: 'é'.repeat(512) }, 'x'.repeat(380_000));
      await expect(rows.put({ ...key, sort: 'é'.repeat(513) }, 1)).rejects.toThrow(/too long/);
      await expect(rows.put({ ...key, partition: 'é'.repeat(1025) }, 1)).rejects.toThrow(/too long/);
      await expect(rows.batch([{ ...key, value: 'é'.repeat(200_000) }])).rejects.toThrow(/larger/);
      await expect(rows.put({ ...key, sort: '' }, 1)).rejects.toThrow(/empty/);
    });
  });
}
