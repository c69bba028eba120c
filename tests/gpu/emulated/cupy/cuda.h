// What a C++ compiler needs to run kernels in which no thread waits for another. Like NVRTC, it includes no headers.

#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif
#define __global__ __attribute__((visibility("hidden")))
#define __device__ static

struct alignas(16) int4 { int x, y, z, w; };
struct Launch { unsigned blocks, threads; };
static struct { unsigned x; } blockIdx, blockDim, threadIdx;

// Backwards, since a card promises no order.
#define FOR_EACH_THREAD                                                        \
    for (blockDim.x = shape.threads, blockIdx.x = shape.blocks; blockIdx.x--;) \
        for (threadIdx.x = shape.threads; threadIdx.x--;)

// CUDA has none for a signed 64-bit integer.
static inline void atomicAdd(int* total, int term) { *total += term; }
static inline void atomicAdd(unsigned long long* total, unsigned long long term) { *total += term; }

#if __CUDA_ARCH__ >= 610
static inline int __dp4a(int a, int b, int total) {
    signed char x[4], y[4];
    __builtin_memcpy(x, &a, 4);
    __builtin_memcpy(y, &b, 4);
    return total + x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3];
}
#endif

static inline unsigned __float_as_uint(float value) {
    unsigned bits;
    __builtin_memcpy(&bits, &value, 4);
    return bits;
}

#define rintf __builtin_rintf
#define fminf __builtin_fminf
#define fmaxf __builtin_fmaxf
