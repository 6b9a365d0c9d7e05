export const LARGEST_INT32 = 2 ** 31 - 1;
