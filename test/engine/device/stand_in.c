/* A libcuda for machines with no GPU, written to the prototypes in NVIDIA's cuda.h.

   Kernels are CPU code, called for one thread after another. As on a card, the host cannot touch
   device memory, new memory holds rubbish, and nothing works without a current context. */
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MEMORY (2ul << 30)
#define PAGE 4096ul
#define MOST_BLOCKS 65536
#define NEED(condition, error) if (!(condition)) return CUDA_ERROR_##error

int thread_index, block_index, block_count; /* what a kernel's special registers read */
size_t downloaded, uploaded;                /* bytes so far */

static struct { char *start; size_t size; } blocks[MOST_BLOCKS];
static int block_total;
static size_t used;
static __thread int contexts;

static void protect(int access) {
    for (int k = 0; k < block_total; k++) mprotect(blocks[k].start, blocks[k].size, access);
}

/* Copy or fill within one allocation at each device address, where 0 stands for the host. */
static CUresult move(void *to, const void *from, size_t size, CUdeviceptr a, CUdeviceptr b) {
    NEED(contexts, INVALID_CONTEXT);
    int found = !a + !b;
    for (int k = 0; k < block_total; k++) {
        CUdeviceptr start = (CUdeviceptr)blocks[k].start, stop = start + blocks[k].size;
        found += (start <= a && a + size <= stop) + (start <= b && b + size <= stop);
    }
    NEED(found == 2, INVALID_VALUE);
    protect(PROT_READ | PROT_WRITE);
    from ? memcpy(to, from, size) : memset(to, 0, size);
    protect(PROT_NONE);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { NEED(!flags, INVALID_VALUE); return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { *count = 1; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *card, int index) { NEED(!index, INVALID_DEVICE); *card = 0; return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice card) { snprintf(name, size, "a stand-in"); return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice card) { *context = (CUcontext)blocks; return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) { NEED(context == (CUcontext)blocks, INVALID_CONTEXT); contexts++; return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *context) { NEED(contexts, INVALID_CONTEXT); contexts--; return CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { NEED(contexts, INVALID_CONTEXT); return CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice card) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9
           : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    NEED(contexts, INVALID_CONTEXT);
    *free = MEMORY - used, *total = MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    NEED(contexts, INVALID_CONTEXT);
    NEED(size, INVALID_VALUE);
    NEED(used + size <= MEMORY && block_total < MOST_BLOCKS, OUT_OF_MEMORY);
    /* The page after it stays closed, so that a kernel cannot run far past its end. */
    char *start = mmap(0, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start, size, PROT_WRITE), memset(start, 0xff, size), mprotect(start, size, PROT_NONE);
    blocks[block_total].start = start, blocks[block_total++].size = size, used += size;
    *address = (CUdeviceptr)start;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    NEED(contexts, INVALID_CONTEXT);
    for (int k = 0; k < block_total; k++) {
        if ((CUdeviceptr)blocks[k].start != address) continue;
        munmap(blocks[k].start, blocks[k].size + PAGE);
        used -= blocks[k].size, blocks[k] = blocks[--block_total];
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char byte, size_t size) { NEED(!byte, NOT_SUPPORTED); return move((void *)to, 0, size, to, 0); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) { uploaded += size; return move((void *)to, from, size, to, 0); }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) { downloaded += size; return move(to, (void *)from, size, 0, from); }
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) { return move((void *)to, (void *)from, size, to, from); }

/* An image is the address of a function that takes the kernel's parameters. */
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    NEED(contexts, INVALID_CONTEXT);
    *module = (CUmodule)strtoull(image, 0, 10);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    NEED(!strcmp(name, "launched"), NOT_FOUND);
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **parameters, void **extra) {
    NEED(contexts, INVALID_CONTEXT);
    NEED(gx && bx && gy * gz * by * bz == 1 && !shared && !stream && !extra, INVALID_VALUE);
    protect(PROT_READ | PROT_WRITE);
    for (block_count = gx, block_index = 0; block_index < block_count; block_index++)
        for (thread_index = 0; thread_index < (int)bx; thread_index++) ((void (*)(void **))function)(parameters);
    protect(PROT_NONE);
    return CUDA_SUCCESS;
}

#undef cuGetProcAddress
#define KNOWS(function) if (!strcmp(name, #function)) *address = (void *)function

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *result) {
    *address = 0;
    KNOWS(cuInit); KNOWS(cuDeviceGetCount); KNOWS(cuDeviceGet); KNOWS(cuDeviceGetName);
    KNOWS(cuDeviceGetAttribute); KNOWS(cuDevicePrimaryCtxRetain); KNOWS(cuCtxPushCurrent);
    KNOWS(cuCtxPopCurrent); KNOWS(cuCtxSynchronize); KNOWS(cuMemGetInfo); KNOWS(cuMemAlloc);
    KNOWS(cuMemFree); KNOWS(cuMemsetD8); KNOWS(cuMemcpyHtoD); KNOWS(cuMemcpyDtoH); KNOWS(cuMemcpyDtoD);
    KNOWS(cuModuleLoadData); KNOWS(cuModuleGetFunction); KNOWS(cuLaunchKernel);
    return CUDA_SUCCESS;
}
