// The script rewriter makes every module import these names, which then hide the real ones.

/** @type {any} */
const scope = globalThis;
scope.__WB_pmw ??= () => scope;

const standIn = (/** @type {string} */ name) => scope._wb_wombat?.local_init(name) ?? scope[name];
const names = ['window', 'globalThis', 'self', 'document', 'location', 'top', 'parent', 'frames', 'opener'];
const [window, global, self, document, location, top, parent, frames, opener] = names.map(standIn);

export { document, frames, global as globalThis, location, opener, parent, self, top, window };
