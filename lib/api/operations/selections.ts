export const selectionOperations = {};
