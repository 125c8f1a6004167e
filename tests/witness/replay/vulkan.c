/* Dispatches a SPIR-V compute shader through Vulkan, and prints the address of each of its buffers.
 *
 *     vulkan MODULE GROUPS_X GROUPS_Y GROUPS_Z BUFFER_SIZE...
 *
 * The buffers are at bindings 0, 1 and so on. Binding 8 is a texture of two by two texels: red, green, blue and white.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { MOST_BUFFERS = 8, TEXTURE_BINDING = 8, FIRST_SIZE = 5 };

#define CHECK(call) ((call) == VK_SUCCESS || (fprintf(stderr, "%s fails\n", #call), _Exit(1), 0))
#define INFO(type, tag, ...) (&(Vk##type){.sType = VK_STRUCTURE_TYPE_##tag, __VA_ARGS__})

static VkPhysicalDevice gpu;
static VkDevice device;

static void open_device(void) {
    VkInstance instance;
    VkApplicationInfo *application = INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
    CHECK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), 0, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));
    void *newer = INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    newer = INFO(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = newer);
    newer = INFO(PhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = newer);
    VkPhysicalDeviceFeatures2 *features = INFO(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, .pNext = newer);
    vkGetPhysicalDeviceFeatures2(gpu, features);
    VkDeviceQueueCreateInfo *queue =
        INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
    CHECK(vkCreateDevice(gpu, INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = queue), 0, &device));
}

static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
    uint32_t kind = 0;
    while (!(needs.memoryTypeBits >> kind & 1 && kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
        kind++;
    void *flags = INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .pNext = flags,
                                        .allocationSize = needs.size, .memoryTypeIndex = kind), 0, &memory));
    return memory;
}

static void bind_buffer(VkDescriptorSet set, uint32_t binding, VkDeviceSize size) {
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer buffer;
    VkMemoryRequirements needs;
    CHECK(vkCreateBuffer(device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size, .usage = usage), 0, &buffer));
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    CHECK(vkBindBufferMemory(device, buffer, allocate(needs), 0));
    vkUpdateDescriptorSets(device, 1, INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = binding,
                                           .descriptorCount = 1, .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, size}), 0, 0);
    printf("%" PRIu64 "\n",
           vkGetBufferDeviceAddress(device, INFO(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer)));
}

static void bind_texture(VkDescriptorSet set) {
    static const uint32_t rows[2][2] = {{0xff0000ff, 0xff00ff00}, {0xffff0000, 0xffffffff}};
    const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    VkImage image;
    VkMemoryRequirements needs;
    CHECK(vkCreateImage(device, INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
                                     .extent = {2, 2, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = 1,
                                     .tiling = VK_IMAGE_TILING_LINEAR, .usage = VK_IMAGE_USAGE_SAMPLED_BIT), 0, &image));
    vkGetImageMemoryRequirements(device, image, &needs);
    VkDeviceMemory memory = allocate(needs);
    CHECK(vkBindImageMemory(device, image, memory, 0));
    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(device, image, &(VkImageSubresource){VK_IMAGE_ASPECT_COLOR_BIT}, &layout);
    char *texels;
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&texels));
    for (int row = 0; row < 2; row++)
        memcpy(texels + layout.offset + row * layout.rowPitch, rows[row], sizeof rows[row]);
    VkDescriptorImageInfo texture = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    CHECK(vkCreateSampler(device, INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO), 0, &texture.sampler));
    CHECK(vkCreateImageView(device, INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image, .format = format,
                                         .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}), 0, &texture.imageView));
    vkUpdateDescriptorSets(device, 1, INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
                                           .dstBinding = TEXTURE_BINDING, .descriptorCount = 1, .pImageInfo = &texture,
                                           .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER), 0, 0);
}

static VkDescriptorSet make_set(uint32_t buffers, VkPipelineLayout *layout) {
    const VkShaderStageFlags stage = VK_SHADER_STAGE_COMPUTE_BIT;
    VkDescriptorSetLayoutBinding bindings[1 + MOST_BUFFERS] = {
        {TEXTURE_BINDING, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, stage}};
    for (uint32_t binding = 0; binding < buffers; binding++)
        bindings[1 + binding] = (VkDescriptorSetLayoutBinding){binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stage};
    VkDescriptorPoolSize sizes[] = {{bindings[0].descriptorType, 1}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MOST_BUFFERS}};
    VkDescriptorSetLayout shape;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    CHECK(vkCreateDescriptorSetLayout(device, INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                   .bindingCount = 1 + buffers, .pBindings = bindings), 0, &shape));
    CHECK(vkCreatePipelineLayout(device, INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                              .pSetLayouts = &shape), 0, layout));
    CHECK(vkCreateDescriptorPool(device, INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                              .poolSizeCount = 2, .pPoolSizes = sizes), 0, &pool));
    CHECK(vkAllocateDescriptorSets(device, INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                                .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &shape), &set));
    return set;
}

static VkPipeline make_pipeline(const char *path, VkPipelineLayout layout) {
    static uint32_t words[1 << 16];
    size_t size = fread(words, 1, sizeof words, fopen(path, "rb"));
    VkPipelineShaderStageCreateInfo *stage = INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main");
    CHECK(vkCreateShaderModule(device, INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size,
                                            .pCode = words), 0, &stage->module));
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, 0, 1, INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                                      .stage = *stage, .layout = layout), 0, &pipeline));
    return pipeline;
}

int main(int count, char **arguments) {
    open_device();
    VkPipelineLayout layout;
    VkDescriptorSet set = make_set(count - FIRST_SIZE, &layout);
    for (int index = FIRST_SIZE; index < count; index++)
        bind_buffer(set, index - FIRST_SIZE, atoi(arguments[index]));
    bind_texture(set);

    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    CHECK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), 0, &pool));
    CHECK(vkAllocateCommandBuffers(device, INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
                                                .commandBufferCount = 1), &commands));
    CHECK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, make_pipeline(arguments[1], layout));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, 0);
    vkCmdDispatch(commands, atoi(arguments[2]), atoi(arguments[3]), atoi(arguments[4]));
    CHECK(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), 0));
}
