export const packageOperations = {};
