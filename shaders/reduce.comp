// Adds up an array: each group sums its part in shared memory, then adds that to the total.
#version 430

layout(local_size_x = 64) in;

layout(std430, binding = 0) readonly buffer Values { uint values[]; };
layout(std430, binding = 1) buffer Total { uint total; };
uniform uint count;

shared uint partial[gl_WorkGroupSize.x];

void main() {
    uint lane = gl_LocalInvocationID.x;
    uint sum = 0u;
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * gl_WorkGroupSize.x)
        sum += values[i];
    partial[lane] = sum;
    for (uint step = gl_WorkGroupSize.x / 2u; step > 0u; step /= 2u) {
        barrier();
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0u)
        atomicAdd(total, partial[0]);
}
