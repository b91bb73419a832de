/* A stand-in for NVIDIA's driver, with one GPU that runs no kernel. The environment sets its faults:
   MOCK_VERSION (of CUDA, times 1000), MOCK_FREE (the bytes that it reports as free), and the errors of
   MOCK_INIT, MOCK_ALLOCATE and MOCK_LOAD. Every launch fails. With -DSTUB it is the toolkit's stub. */
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 2, STUB_LIBRARY = 34, LAUNCH_FAILED = 719 };

static long setting(const char *name, long usual) {
#ifdef STUB
    if (!strcmp(name, "MOCK_INIT")) return STUB_LIBRARY;
#endif
    const char *text = getenv(name);
    return text ? atol(text) : usual;
}

int cuInit(unsigned flags) { return setting("MOCK_INIT", 0); }
int cuDriverGetVersion(int *version) { *version = setting("MOCK_VERSION", 12080); return 0; }
int cuGetErrorName(int error, const char **name) { *name = "MOCK_ERROR"; return 0; }
int cuGetErrorString(int error, const char **words) {
    *words = error == OUT_OF_MEMORY ? "out of memory" : error == LAUNCH_FAILED ? "launch failure" : "invalid image";
    return 0;
}
/* NVRTC asks for private tables, and does without them. */
int cuGetExportTable(void **table, void *name) { return 1; }

int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Mock", length); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 8000000000; return 0; }
/* It is an sm_80 with 4 multiprocessors at 1 GHz. */
int cuDeviceGetAttribute(int *value, int code, int device) {
    *value = code == 75 ? 8 : code == 16 ? 4 : code == 13 ? 1000000 : 0;
    return 0;
}
int cuMemGetInfo_v2(size_t *unused, size_t *all) { *unused = *all = setting("MOCK_FREE", 200000000); return 0; }

int cuMemAlloc_v2(void **memory, size_t bytes) {
    int error = setting("MOCK_ALLOCATE", 0);
    if (!error) *memory = calloc(bytes, 1);
    return error;
}
int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { *memory = malloc(bytes); return 0; }
int cuMemFree_v2(void *memory) { free(memory); return 0; }
int cuMemFreeHost(void *memory) { free(memory); return 0; }
int cuMemsetD8Async(void *to, unsigned char byte, size_t bytes, void *stream) { memset(to, byte, bytes); return 0; }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes, void *stream) { memcpy(to, from, bytes); return 0; }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, void *stream) { memcpy(to, from, bytes); return 0; }

int cuModuleLoadData(void **module, void *image) { return setting("MOCK_LOAD", 0); }
int cuLaunchKernel(void) { return LAUNCH_FAILED; }

#define DOES_NOTHING(name) int name(void) { return 0; }
DOES_NOTHING(cuDevicePrimaryCtxRetain)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuStreamCreate)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuMemAllocAsync)
DOES_NOTHING(cuMemFreeAsync)
DOES_NOTHING(cuModuleGetFunction)
DOES_NOTHING(cuFuncSetAttribute)
DOES_NOTHING(cuOccupancyMaxActiveBlocksPerMultiprocessor)

/* The same library stands in for an NVRTC 13 that compiles nothing. */
#ifdef NVRTC
int nvrtcVersion(int *major, int *minor) { *major = 13; *minor = 0; return 0; }
int nvrtcGetNumSupportedArchs(int *count) { *count = 1; return 0; }
int nvrtcGetSupportedArchs(int *targets) { *targets = 80; return 0; }
DOES_NOTHING(nvrtcCreateProgram)
DOES_NOTHING(nvrtcCompileProgram)
DOES_NOTHING(nvrtcDestroyProgram)
DOES_NOTHING(nvrtcGetProgramLogSize)
DOES_NOTHING(nvrtcGetProgramLog)
DOES_NOTHING(nvrtcGetCUBINSize)
DOES_NOTHING(nvrtcGetCUBIN)
DOES_NOTHING(nvrtcGetPTXSize)
DOES_NOTHING(nvrtcGetPTX)
#endif
