// Runs first in every replayed worker, after wombat's part for workers has loaded.

/** @type {any} */
const worker = self;
const [, prefix, originalURL] = /^(.+?\/\d+)wkrm?_\/(.+)$/.exec(location.href) ?? [];
if (prefix) worker.__wb_wombat ??= new worker.WBWombat({ prefix, prefixMod: `${prefix}wkrf_/`, originalURL });
