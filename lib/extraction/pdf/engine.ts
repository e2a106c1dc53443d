import { readSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createContext, Script } from 'node:vm';
import { PDFiumModule } from '@hyzyla/pdfium';
import { builtFile } from '../../assets.js';
import { MIB } from '../../formats/bytes.js';

type Call = (...values: number[]) => number;

/** The part of PDFium's C interface that is used. Pointers are offsets into `memory`. */
export interface Pdfium
  extends Record<
    | 'malloc'
    | 'free'
    | 'PDFium_Init'
    | `FPDF_${'LoadMemDocument' | 'LoadCustomDocument' | 'CloseDocument' | 'GetLastError' | 'GetMetaText'}`
    | `FPDF_${'GetPageCount' | 'LoadPage' | 'ClosePage'}`
    | `FPDFText_${'LoadPage' | 'ClosePage' | 'CountChars' | 'GetText'}`,
    Call
  > {
  memory: { buffer: ArrayBuffer };
  __indirect_function_table: { set(slot: number, value: unknown): void };
}

// Node has these, but declares them only with the types of a browser.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Record<string, unknown> };
};

export const ENGINE_MEMORY_LIMIT = 384 * MIB;
/** WebAssembly memory never shrinks, so an engine that has grown past this is not kept. */
const KEPT_MEMORY = 96 * MIB;

/** A module that exports the function `m.f(i32, i32, i32, i32): i32` that it imports, so that C can call it. */
const CALLBACK_MODULE = '0061736d0100000001090160047f7f7f7f017f020701016d0166000007050101660000';

let compiled: Promise<object> | undefined;
let idle: Engine | undefined;
const guard = { context: createContext({ work: undefined }), script: new Script('work()') };

/** PDFium, confined in memory and time. */
export class Engine {
  pdfium!: Pdfium;
  outOfMemory = false;

  /** An engine for one document. Call `release` only if nothing was thrown through it. */
  static async take(): Promise<Engine> {
    const waiting = idle;
    idle = undefined;
    if (waiting) return waiting;
    compiled ??= readFile(builtFile('assets/pdfium.wasm')).then((bytes) => WebAssembly.compile(bytes));
    const module = await compiled;
    const engine = new Engine();
    await PDFiumModule({
      print() {},
      printErr() {},
      instantiateWasm(imports: { env: Record<string, Call> }, ready: (instance: object) => void) {
        const resize = imports.env.emscripten_resize_heap as Call;
        imports.env.emscripten_resize_heap = (size = 0) => {
          if (size >>> 0 <= ENGINE_MEMORY_LIMIT) return resize(size);
          engine.outOfMemory = true;
          return 0;
        };
        const instance = new WebAssembly.Instance(module, imports);
        engine.pdfium = instance.exports as unknown as Pdfium;
        ready(instance);
        return instance.exports;
      },
    } as never);
    engine.pdfium.PDFium_Init();
    return engine;
  }

  release(): void {
    if (!this.outOfMemory && this.pdfium.memory.buffer.byteLength <= KEPT_MEMORY) idle = this;
  }

  /** A view that lasts until the next call into PDFium. */
  bytes(pointer: number, length: number): Buffer {
    return Buffer.from(this.pdfium.memory.buffer, pointer, length);
  }

  allocate(size: number): number {
    const pointer = this.pdfium.malloc(size);
    if (!pointer) throw new Error('out of memory');
    return pointer;
  }

  /** A pointer to a function that reads a file, as the `m_GetBlock` of an FPDF_FILEACCESS. */
  readCallback(file: number): number {
    const f = (_: number, position: number, pointer: number, size: number) =>
      Number(readSync(file, this.bytes(pointer, size), 0, size, position) === size);
    const module = new WebAssembly.Module(Buffer.from(CALLBACK_MODULE, 'hex'));
    // The table of functions cannot grow, and its only free slot is that of the null pointer.
    this.pdfium.__indirect_function_table.set(0, new WebAssembly.Instance(module, { m: { f } }).exports.f);
    return 0;
  }
}

/** Runs synchronous work, and breaks it off even inside WebAssembly. The error's code is then ERR_SCRIPT_EXECUTION_TIMEOUT. */
export function within<T>(timeout: number, work: () => T): T {
  guard.context.work = work;
  try {
    return guard.script.runInContext(guard.context, { timeout });
  } finally {
    guard.context.work = undefined;
  }
}
