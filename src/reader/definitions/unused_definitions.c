#include "reader/definitions/unused_definitions.h"

#include "reader/definitions/id_registry.h"

/* libotf2 fixes the callbacks' parameters, and many are of no use here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static OTF2_CallbackCode on_paradigm(void *registry, OTF2_Paradigm id, OTF2_StringRef name,
                                     OTF2_ParadigmClass paradigm_class) {
    tc_define(registry, TC_DEF_PARADIGM, id);
    tc_refer(registry, TC_DEF_STRING, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_paradigm_property(void *registry, OTF2_Paradigm id,
                                              OTF2_ParadigmProperty property, OTF2_Type type,
                                              OTF2_AttributeValue value) {
    tc_define_property(registry, TC_DEF_PARADIGM, id);
    tc_refer_by_value(registry, type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node_property(void *registry, OTF2_SystemTreeNodeRef id,
                                          OTF2_StringRef name, OTF2_Type type,
                                          OTF2_AttributeValue value) {
    tc_define_named_property(registry, TC_DEF_NODE, id, name, type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node_domain(void *registry, OTF2_SystemTreeNodeRef id,
                                        OTF2_SystemTreeDomain domain) {
    tc_define_property(registry, TC_DEF_NODE, id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_call_site(void *registry, OTF2_CallsiteRef id, OTF2_StringRef file,
                                      uint32_t line, OTF2_RegionRef entered, OTF2_RegionRef left) {
    tc_define(registry, TC_DEF_CALL_SITE, id);
    tc_refer(registry, TC_DEF_STRING, file);
    tc_refer(registry, TC_DEF_REGION, entered);
    tc_refer(registry, TC_DEF_REGION, left);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_call_path(void *registry, OTF2_CallpathRef id, OTF2_CallpathRef parent,
                                      OTF2_RegionRef region) {
    tc_define(registry, TC_DEF_CALL_PATH, id);
    tc_refer_to_parent(registry, parent);
    tc_refer(registry, TC_DEF_REGION, region);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_call_path_parameter(void *registry, OTF2_CallpathRef id,
                                                OTF2_ParameterRef parameter, OTF2_Type type,
                                                OTF2_AttributeValue value) {
    tc_define_property(registry, TC_DEF_CALL_PATH, id);
    tc_refer(registry, TC_DEF_PARAMETER, parameter);
    tc_refer_by_value(registry, type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_interrupt_generator(void *registry, OTF2_InterruptGeneratorRef id,
                                                OTF2_StringRef name,
                                                OTF2_InterruptGeneratorMode mode, OTF2_Base base,
                                                int64_t exponent, uint64_t period) {
    tc_define(registry, TC_DEF_INTERRUPT_GENERATOR, id);
    tc_refer(registry, TC_DEF_STRING, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_member(void *registry, OTF2_MetricMemberRef id,
                                          OTF2_StringRef name, OTF2_StringRef description,
                                          OTF2_MetricType metric_type, OTF2_MetricMode mode,
                                          OTF2_Type type, OTF2_Base base, int64_t exponent,
                                          OTF2_StringRef unit) {
    tc_define(registry, TC_DEF_METRIC_MEMBER, id);
    tc_refer(registry, TC_DEF_STRING, name);
    tc_refer(registry, TC_DEF_STRING, description);
    tc_refer(registry, TC_DEF_STRING, unit);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_class(void *registry, OTF2_MetricRef id, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence,
                                         OTF2_RecorderKind recorder_kind) {
    tc_define(registry, TC_DEF_METRIC, id);
    for (uint8_t i = 0; i < count; i++)
        tc_require(registry, TC_DEF_METRIC_MEMBER, members[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_instance(void *registry, OTF2_MetricRef id,
                                            OTF2_MetricRef metric_class, OTF2_LocationRef recorder,
                                            OTF2_MetricScope scope_kind, uint64_t scope) {
    static const tc_def_kind scopes[] = {[OTF2_SCOPE_LOCATION] = TC_DEF_LOCATION,
                                         [OTF2_SCOPE_LOCATION_GROUP] = TC_DEF_LOCATION_GROUP,
                                         [OTF2_SCOPE_SYSTEM_TREE_NODE] = TC_DEF_NODE,
                                         [OTF2_SCOPE_GROUP] = TC_DEF_GROUP};
    tc_define(registry, TC_DEF_METRIC, id);
    tc_require(registry, TC_DEF_METRIC, metric_class);
    tc_refer(registry, TC_DEF_LOCATION, recorder);
    if (scope_kind < TC_LENGTH(scopes)) tc_refer(registry, scopes[scope_kind], scope);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_recorder(void *registry, OTF2_MetricRef id,
                                            OTF2_LocationRef recorder) {
    tc_define_property(registry, TC_DEF_METRIC, id);
    tc_refer(registry, TC_DEF_LOCATION, recorder);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_dimension(void *registry, OTF2_CartDimensionRef id, OTF2_StringRef name,
                                      uint32_t size, OTF2_CartPeriodicity periodicity) {
    tc_define(registry, TC_DEF_DIMENSION, id);
    tc_refer(registry, TC_DEF_STRING, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_topology(void *registry, OTF2_CartTopologyRef id, OTF2_StringRef name,
                                     OTF2_CommRef comm, uint8_t count,
                                     const OTF2_CartDimensionRef *dimensions) {
    tc_define(registry, TC_DEF_TOPOLOGY, id);
    tc_refer(registry, TC_DEF_STRING, name);
    tc_refer(registry, TC_DEF_COMM, comm);
    for (uint8_t i = 0; i < count; i++)
        tc_require(registry, TC_DEF_DIMENSION, dimensions[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_coordinate(void *registry, OTF2_CartTopologyRef id, uint32_t rank,
                                       uint8_t count, const uint32_t *coordinates) {
    tc_define_property(registry, TC_DEF_TOPOLOGY, id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_paradigm(void *registry, OTF2_IoParadigmRef id,
                                        OTF2_StringRef identification, OTF2_StringRef name,
                                        OTF2_IoParadigmClass paradigm_class,
                                        OTF2_IoParadigmFlag flags, uint8_t count,
                                        const OTF2_IoParadigmProperty *properties,
                                        const OTF2_Type *types, const OTF2_AttributeValue *values) {
    tc_define(registry, TC_DEF_IO_PARADIGM, id);
    tc_refer(registry, TC_DEF_STRING, identification);
    tc_refer(registry, TC_DEF_STRING, name);
    for (uint8_t i = 0; i < count; i++)
        tc_refer_by_value(registry, types[i], values[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_file(void *registry, OTF2_IoFileRef id, OTF2_StringRef name,
                                    OTF2_SystemTreeNodeRef scope) {
    tc_define(registry, TC_DEF_IO_FILE, id);
    tc_refer(registry, TC_DEF_STRING, name);
    tc_refer(registry, TC_DEF_NODE, scope);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_file_property(void *registry, OTF2_IoFileRef id, OTF2_StringRef name,
                                             OTF2_Type type, OTF2_AttributeValue value) {
    tc_define_named_property(registry, TC_DEF_IO_FILE, id, name, type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_handle(void *registry, OTF2_IoHandleRef id, OTF2_StringRef name,
                                      OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                      OTF2_IoHandleFlag flags, OTF2_CommRef comm,
                                      OTF2_IoHandleRef parent) {
    tc_define(registry, TC_DEF_IO_HANDLE, id);
    tc_refer(registry, TC_DEF_STRING, name);
    tc_refer(registry, TC_DEF_IO_FILE, file);
    tc_refer(registry, TC_DEF_IO_PARADIGM, paradigm);
    tc_refer(registry, TC_DEF_COMM, comm);
    tc_refer_to_parent(registry, parent);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_handle_state(void *registry, OTF2_IoHandleRef id,
                                            OTF2_IoAccessMode mode, OTF2_IoStatusFlag flags) {
    tc_define_property(registry, TC_DEF_IO_HANDLE, id);
    return OTF2_CALLBACK_SUCCESS;
}

void tc_set_unused_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks) {
    OTF2_GlobalDefReaderCallbacks_SetParadigmCallback(callbacks, on_paradigm);
    OTF2_GlobalDefReaderCallbacks_SetParadigmPropertyCallback(callbacks, on_paradigm_property);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodePropertyCallback(callbacks, on_node_property);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(callbacks, on_node_domain);

    OTF2_GlobalDefReaderCallbacks_SetCallsiteCallback(callbacks, on_call_site);
    OTF2_GlobalDefReaderCallbacks_SetCallpathCallback(callbacks, on_call_path);
    OTF2_GlobalDefReaderCallbacks_SetCallpathParameterCallback(callbacks, on_call_path_parameter);

    OTF2_GlobalDefReaderCallbacks_SetInterruptGeneratorCallback(callbacks, on_interrupt_generator);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_metric_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassRecorderCallback(callbacks, on_metric_recorder);
    OTF2_GlobalDefReaderCallbacks_SetCartDimensionCallback(callbacks, on_dimension);
    OTF2_GlobalDefReaderCallbacks_SetCartTopologyCallback(callbacks, on_topology);
    OTF2_GlobalDefReaderCallbacks_SetCartCoordinateCallback(callbacks, on_coordinate);
    OTF2_GlobalDefReaderCallbacks_SetIoParadigmCallback(callbacks, on_io_paradigm);
    OTF2_GlobalDefReaderCallbacks_SetIoRegularFileCallback(callbacks, on_io_file);
    OTF2_GlobalDefReaderCallbacks_SetIoDirectoryCallback(callbacks, on_io_file);
    OTF2_GlobalDefReaderCallbacks_SetIoFilePropertyCallback(callbacks, on_io_file_property);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(callbacks, on_io_handle);
    OTF2_GlobalDefReaderCallbacks_SetIoPreCreatedHandleStateCallback(callbacks, on_io_handle_state);
}
