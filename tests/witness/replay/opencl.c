/* Enqueues a zebin's kernel through OpenCL, and saves the memory that Intel's runtime prepares for the GPU.
 *
 *     opencl ZEBIN FOLDER GROUPS_X GROUPS_Y GROUPS_Z [buffer:FILE | value:FILE]...
 *
 * The runtime must be told to log its allocations on stdout. They go to FOLDER/submit-0.mem, as in a capture of Mesa.
 */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl_ext.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_int status;

#define CHECK(call) (call, status == CL_SUCCESS || (fprintf(stderr, "%s: error %d\n", #call, status), _Exit(1), 0))

static unsigned char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(status = !file || fseek(file, 0, SEEK_END));
    unsigned char *bytes = malloc((*size = ftell(file)) + 1);
    rewind(file);
    CHECK(status = fread(bytes, 1, *size, file) != *size);
    fclose(file);
    return bytes;
}

static void save_submission(void) {
    enum { PAGE = 4096, MI_BATCH_BUFFER_START = 0x18800101 };
    static const char zeros[PAGE], *wanted =
        " BUFFER_HOST_MEMORY COMMAND_BUFFER CONSTANT_SURFACE INTERNAL_HEAP KERNEL_ISA LINEAR_STREAM ";
    FILE *capture = fopen("submit-0.mem", "wb");
    uint64_t batch = 0, cpu, last, gpu;
    fwrite(&batch, sizeof batch, 1, capture);
    rewind(stdout);
    for (char line[1024], kind[64], word[68]; fgets(line, sizeof line, stdout);) {
        const char *ranges = strstr(line, "CPU VA:");
        if (!ranges || sscanf(line, " ThreadID: %*s Type: %63s", kind) != 1 ||
            sscanf(ranges, "CPU VA: %" SCNx64 " - %" SCNx64 " GPU VA: %" SCNx64, &cpu, &last, &gpu) != 3)
            continue;
        sprintf(word, " %s ", kind);
        if (!cpu || !strstr(wanted, word))
            continue;
        gpu &= (1ull << 48) - 1;
        /* Of the many command buffers, the first to run sets up state and then jumps to the queue's own. */
        for (int dword = 0; dword < PAGE / 4 && strcmp(kind, "COMMAND_BUFFER") == 0; dword++)
            if (((uint32_t *)cpu)[dword] == MI_BATCH_BUFFER_START)
                batch = gpu;
        for (; cpu <= last; cpu += PAGE, gpu += PAGE) {
            char page[PAGE] = {0};
            memcpy(page, (void *)cpu, last - cpu < PAGE ? last - cpu + 1 : PAGE);
            if (memcmp(page, zeros, PAGE) != 0) {
                fwrite(&gpu, sizeof gpu, 1, capture);
                fwrite(page, PAGE, 1, capture);
            }
        }
    }
    rewind(capture);
    fwrite(&batch, sizeof batch, 1, capture);
    CHECK(status = fclose(capture));
}

int main(int argc, char **argv) {
    size_t size, local[3], global[3];
    const unsigned char *zebin = read_file(argv[1], &size);
    CHECK(status = chdir(argv[2]) || !freopen("log", "w+", stdout));

    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    CHECK(status = clGetPlatformIDs(1, &platform, NULL));
    CHECK(status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    CHECK(queue = clCreateCommandQueueWithProperties(context, device, NULL, &status));
    CHECK(program = clCreateProgramWithBinary(context, 1, &device, &size, &zebin, NULL, &status));
    CHECK(status = clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    CHECK(kernel = clCreateKernel(program, "main", &status));

    for (int word = 6; word < argc; word++) {
        unsigned char *bytes = read_file(strchr(argv[word], ':') + 1, &size);
        cl_mem buffer;
        if (argv[word][0] == 'b') {
            /* A card's own memory is filled by the GPU, and there is none. */
            cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | CL_MEM_FORCE_HOST_MEMORY_INTEL;
            CHECK(buffer = clCreateBuffer(context, flags, size, bytes, &status));
            CHECK(status = clSetKernelArg(kernel, word - 6, sizeof buffer, &buffer));
        } else {
            CHECK(status = clSetKernelArg(kernel, word - 6, size, bytes));
        }
    }
    CHECK(status = clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof local, local, NULL));
    for (int axis = 0; axis < 3; axis++)
        global[axis] = local[axis] * atoi(argv[3 + axis]);
    CHECK(status = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL));
    CHECK(status = clFlush(queue));

    save_submission();
    /* With no GPU the queue never drains, so the runtime must not wait for it. */
    _Exit(0);
}
