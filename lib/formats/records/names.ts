export const hasWebArchiveName = (name: string): boolean => /\.(?:w?arc|wacz)(?:\.gz|\.zst)?(?:\.open)?$/i.test(name);
