export const BYTE_SIGNATURES = 'pronom-bytes.json';
export const CONTAINER_SIGNATURES = 'pronom-containers.json';

export const isReferenceName = (name: string): boolean => /^\w[\w .()+-]{0,199}$/.test(name);
