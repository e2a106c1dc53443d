export const replayOperations = {};
