export const miningOperations = {};
