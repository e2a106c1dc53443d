import { randomBytes, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { collect } from '../../lib/formats/streams.js';
import type { ObjectStore } from '../../lib/ports/object-store.js';

export function objectStoreContract(host: string, open: () => ObjectStore) {
  describe(`ObjectStore (${host})`, () => {
    const prefix = () => `archive/${randomUUID()}/`;
    const keysOf = async (...args: [string, string?]) => (await collect(open().list(...args))).map(({ key }) => key);

    it('gives back what was put, whole and by range', async () => {
      const [store, key] = [open(), `${prefix()}a`];
      expect(await store.put(key, Buffer.from('0123456789'))).toBe(true);
      expect(String(await store.get(key))).toBe('0123456789');
      expect(String(await store.get(key, { offset: 2, length: 3 }))).toBe('234');
      expect(String(await store.get(key, { offset: 7 }))).toBe('789');
      expect(String(await store.get(key, { offset: 8, length: 50 }))).toBe('89');
      expect(await store.get(key, { offset: 10, length: 5 })).toHaveLength(0);
      expect(await store.get(key, { offset: 3, length: 0 })).toHaveLength(0);
      expect(String(await buffer(store.stream(key, { offset: 1, length: 2 })))).toBe('12');
      expect(await store.head(key)).toMatchObject({ key, size: 10 });
    });

    it('tells a missing object from an empty one', async () => {
      const [store, key] = [open(), `${prefix()}a`];
      expect(await store.get(key)).toBeUndefined();
      expect(await store.head(key)).toBeUndefined();
      await expect(buffer(store.stream(key))).rejects.toThrow(/missing/);
      await store.put(key, (async function* () {})());
      expect(await store.get(key)).toHaveLength(0);
      expect(await buffer(store.stream(key))).toHaveLength(0);
    });

    it('takes a large stream, and only once if asked', async () => {
      const [store, key] = [open(), `${prefix()}large`];
      const chunks = Array.from({ length: 19 }, () => randomBytes(1_000_003));
      async function* stream() {
        yield* chunks;
      }
      expect(await store.put(key, stream(), { ifAbsent: true })).toBe(true);
      expect(await store.put(key, stream(), { ifAbsent: true })).toBe(false);
      expect((await buffer(store.stream(key))).equals(Buffer.concat(chunks))).toBe(true);
    });

    it('keeps the old object, and passes on the error, when a stream fails', async () => {
      const [store, folder] = [open(), prefix()];
      const fault = new Error('the source broke');
      async function* broken() {
        yield randomBytes(100_000);
        throw fault;
      }
      await store.put(`${folder}old`, Buffer.from('old'));
      for (const name of ['old', 'new']) await expect(store.put(folder + name, broken())).rejects.toBe(fault);
      expect(String(await store.get(`${folder}old`))).toBe('old');
      expect(await keysOf(folder)).toEqual([`${folder}old`]);
    });

    it('lets one of many racing puts win', async () => {
      const [store, key] = [open(), `${prefix()}race`];
      const won = await Promise.all(
        Array.from({ length: 8 }, (_, index) => store.put(key, Buffer.from(String(index)), { ifAbsent: true })),
      );
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(String(await store.get(key))).toBe(String(won.indexOf(true)));
    });

    it('lists awkward keys in the order of their bytes', async () => {
      const [store, folder] = [open(), prefix()];
      const names = ['A', 'a b+c%20', 'a-b', 'a.', 'a/b', 'a/c/d', 'a0', 'con', 'é', '\uff5e', '😀'];
      for (const name of names.toReversed()) await store.put(folder + name, Buffer.from(name));
      expect(await keysOf(folder)).toEqual(names.map((name) => folder + name));
      expect(await keysOf(`${folder}a/`)).toEqual([`${folder}a/b`, `${folder}a/c/d`]);
      expect(await keysOf(`${folder}a`, `${folder}a/b`)).toEqual([`${folder}a/c/d`, `${folder}a0`]);
      for (const name of names) expect(String(await store.get(folder + name))).toBe(name);
    });

    it('deletes, twice without complaint', async () => {
      const [store, folder] = [open(), prefix()];
      await store.put(`${folder}x/y`, Buffer.from('1'));
      await store.put(`${folder}x/y`, Buffer.from('2'));
      await store.delete(`${folder}x/y`);
      await store.delete(`${folder}x/y`);
      expect(await store.get(`${folder}x/y`)).toBeUndefined();
      expect(await keysOf(folder)).toEqual([]);
    });

    it.each([`archive/${'é/'.repeat(340)}x`, 'archive/../x', 'archive//x', 'elsewhere/x'])(
      'refuses the key %#',
      async (key) => {
        await expect(open().put(key, Buffer.from('x'))).rejects.toThrow(/key/);
      },
    );
  });
}
