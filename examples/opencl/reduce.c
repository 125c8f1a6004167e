/* Runs shaders/reduce.comp on an Intel GPU, through the stock OpenCL runtime, and checks its result.
 *
 *     glisa --emit zebin shaders/reduce.comp -o reduce.zebin
 *     cc examples/opencl/reduce.c -lOpenCL -o reduce
 *     ./reduce reduce.zebin
 *
 * With --enqueue-only after the file, it stops before waiting for the result: for a runtime with no GPU.
 */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100000, GROUP_SIZE = 64, GROUPS = 32, INTEL = 0x8086 };

static void check(cl_int status, const char *doing) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", doing, status);
        exit(1);
    }
}

static cl_device_id intel_gpu(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
    for (cl_uint i = 0; i < count && i < 16; i++) {
        cl_device_id device;
        cl_uint vendor;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS &&
            clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL) == CL_SUCCESS && vendor == INTEL)
            return device;
    }
    fprintf(stderr, "there is no Intel GPU\n");
    exit(1);
}

int main(int argc, char **argv) {
    static unsigned char zebin[1 << 20];
    static cl_uint values[COUNT];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s reduce.zebin [--enqueue-only]\n", argv[0]);
        return 2;
    }
    size_t size = fread(zebin, 1, sizeof zebin, file);
    fclose(file);

    cl_int status;
    cl_device_id device = intel_gpu();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "making a queue");
    const unsigned char *binary = zebin;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
    check(status, "loading the zebin (is this GPU in `glisa targets`?)");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "main", &status);
    check(status, "finding the kernel");

    cl_uint count = COUNT, total = 0, expected = 0;
    for (cl_uint i = 0; i < COUNT; i++)
        expected += values[i] = i * 2654435761u;
    cl_mem values_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    check(status, "making the input");
    cl_mem total_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof total, &total, &status);
    check(status, "making the output");

    /* The blocks come first, then the uniforms, each in the order of the source. */
    check(clSetKernelArg(kernel, 0, sizeof values_buffer, &values_buffer), "passing Values");
    check(clSetKernelArg(kernel, 1, sizeof total_buffer, &total_buffer), "passing Total");
    check(clSetKernelArg(kernel, 2, sizeof count, &count), "passing count");
    size_t local = GROUP_SIZE, global = GROUP_SIZE * GROUPS;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "enqueueing");
    check(clFlush(queue), "flushing");
    if (argc > 2 && strcmp(argv[2], "--enqueue-only") == 0) {
        puts("enqueued");
        fflush(stdout);
        _Exit(0);
    }

    check(clEnqueueReadBuffer(queue, total_buffer, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL), "reading the result");
    printf("%s: the sum is %u, and should be %u\n", total == expected ? "pass" : "FAIL", total, expected);
    return total != expected;
}
