// All sums are of integers, so no order of the threads changes them, and a run is the CPU's to the bit.
// No thread waits for another or shares memory with it, so the tests can run them one after the other on a CPU.
// Indices have 64 bits: a matrix passes 2^31 entries at N = 54,000.
//
// The int8 matrix is stored row by row. A row has `pitch` bytes, a multiple of 16, and is padded with zeros.
// The constants in capitals are defined by card.py.

typedef long long i64;
typedef unsigned long long u64;

union Chunk {  // 16 entries, which one instruction loads
    int4 all;
    signed char entries[16];
};

__device__ inline i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline void add_to(i64* total, i64 term) { atomicAdd((u64*)total, (u64)term); }

// The sum of the products of four bytes with four, added to `total`. From compute capability 6.1 on, one instruction.
__device__ inline int dot4(int a, int b, int total) {
#if __CUDA_ARCH__ >= 610
    return __dp4a(a, b, total);
#else
    for (int shift = 0; shift < 32; shift += 8) total += (signed char)(a >> shift) * (signed char)(b >> shift);
    return total;
#endif
}

// Generator 1, as in support/streams.py. A draw holds two entries of a row: the even column's in its low half.
__device__ inline u64 draw(u64 key, i64 row, i64 n, i64 column) {
    u64 z = key + (u64)(row * ((n + 1) / 2) + column / 2 + 1) * 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31);
}

// In units of 2^-BINARY_PLACES.
__device__ inline int entry(u64 drawn, i64 column, const i64* segments, i64 gaussian) {
    unsigned word = (unsigned)(drawn >> (column % 2 ? 32 : 0));
    int size = 1 << BINARY_PLACES;
    if (gaussian) {
        unsigned bits = __float_as_uint((float)(int)((word >> 1) | 1));
        i64 segment = segments[(bits >> FRACTION_BITS) - (127 << SEGMENT_BITS)];
        int fraction = bits & ((1 << FRACTION_BITS) - 1);
        size = (int)segment + (((int)(segment >> 32) * fraction) >> FRACTION_BITS);
    }
    return word & 1 ? size : -size;
}

__device__ inline float as_float(int units) { return (float)units * (1.0f / (1 << BINARY_PLACES)); }

// A thread for each chunk.
extern "C" __global__ void draw_rounded(const u64* keys, const i64* segments, i64 gaussian, i64 p, i64 n,
                                        float steps_per_unit, i64 pitch, int4* matrix) {
    i64 row = thread_number() / (pitch / 16), first = thread_number() % (pitch / 16) * 16;
    if (row >= p) return;
    Chunk chunk;
    u64 drawn = 0;
#pragma unroll
    for (int i = 0; i < 16; i++) {
        if (i % 2 == 0) drawn = draw(keys[row], row, n, first + i);
        float steps = as_float(entry(drawn, i, segments, gaussian)) * steps_per_unit;
        chunk.entries[i] = first + i < n ? (int)rintf(fminf(fmaxf(steps, -LEVELS), LEVELS)) : 0;
    }
    matrix[thread_number()] = chunk.all;
}

// A thread for each entry.
extern "C" __global__ void draw_columns(const u64* keys, const i64* segments, i64 gaussian, i64 first_row, i64 rows,
                                        i64 n, const i64* columns, i64 count, float* out) {
    if (thread_number() >= rows * count) return;
    i64 row = first_row + thread_number() / count, column = columns[thread_number() % count];
    out[thread_number()] = as_float(entry(draw(keys[row], row, n, column), column, segments, gaussian));
}

// Sums on the original entries, added to `out`. A warp for each row. `weights` has a spare 0 if n is odd.
extern "C" __global__ void exact_sums(const u64* keys, const i64* segments, i64 gaussian, i64 first_row, i64 rows,
                                      i64 n, const int* weights, i64* out) {
    i64 place = thread_number() / WARP, row = first_row + place, total = 0;
    if (place >= rows) return;
    u64 key = keys[row];
    for (i64 column = 2 * (thread_number() % WARP); column < n; column += 2 * WARP) {
        u64 drawn = draw(key, row, n, column);
        total += (i64)entry(drawn, 0, segments, gaussian) * weights[column];
        total += (i64)entry(drawn, 1, segments, gaussian) * weights[column + 1];
    }
    add_to(out + place, total);
}

// The product with m, added to `out`. A warp for ROWS_OF_A_WARP rows, which share their loads of m.
extern "C" __global__ void row_products(const int4* __restrict__ matrix, i64 p, i64 pitch,
                                        const int4* __restrict__ vector, int* out) {
    i64 first = thread_number() / WARP * ROWS_OF_A_WARP, chunks = pitch / 16;
    if (first >= p) return;
    int totals[ROWS_OF_A_WARP] = {};
    for (i64 place = thread_number() % WARP; place < chunks; place += WARP) {
        int4 m = vector[place];
#pragma unroll
        for (int k = 0; k < ROWS_OF_A_WARP; k++) {
            int4 x = matrix[(first + k < p ? first + k : first) * chunks + place];
            totals[k] = dot4(x.x, m.x, dot4(x.y, m.y, dot4(x.z, m.z, dot4(x.w, m.w, totals[k]))));
        }
    }
#pragma unroll
    for (int k = 0; k < ROWS_OF_A_WARP; k++)
        if (first + k < p && totals[k]) atomicAdd(out + first + k, totals[k]);  // a short row leaves threads idle
}

// The transposed product, added to `out`. A thread for a chunk of each of `band` rows, at most 256 so that the sums
// fit int32. The first threads take the last rows, which are still in the cache.
extern "C" __global__ void column_sums(const int4* __restrict__ matrix, i64 p, i64 pitch, i64 band,
                                       const short* __restrict__ factors, i64* out) {
    i64 chunks = pitch / 16, place = thread_number() % chunks, stop = p - thread_number() / chunks * band;
    if (stop <= 0) return;
    int totals[16] = {};
#pragma unroll 4
    for (i64 row = stop > band ? stop - band : 0; row < stop; row++) {
        Chunk x;
        x.all = matrix[row * chunks + place];
        int factor = factors[row];
#pragma unroll
        for (int i = 0; i < 16; i++) totals[i] += factor * x.entries[i];
    }
#pragma unroll
    for (int i = 0; i < 16; i++) add_to(out + 16 * place + i, totals[i]);
}

// A matrix of some columns of another. A thread for each of its chunks.
extern "C" __global__ void copy_columns(const signed char* __restrict__ source, i64 p, i64 source_pitch,
                                        const i64* __restrict__ columns, i64 count, i64 pitch, int4* matrix) {
    i64 row = thread_number() / (pitch / 16), first = thread_number() % (pitch / 16) * 16;
    if (row >= p) return;
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < 16; i++)
        chunk.entries[i] = first + i < count ? source[row * source_pitch + columns[first + i]] : 0;
    matrix[thread_number()] = chunk.all;
}
