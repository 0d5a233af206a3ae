#include "match/messages/partition.h"

#include "base/counting_sort.h"

static void number_parts(tc_partition *partition, tc_record first, const uint32_t *indices,
                         uint32_t count, tc_partition_key by, uint32_t *part_of) {
    uint64_t last_key = 0;
    uint32_t last_part = TC_NONE;
    for (uint32_t i = 0; i < count; i++) {
        const tc_record record = {first.store, first.index + indices[i]};
        const uint64_t key = by == TC_BY_BYTES ? tc_bytes_of(record)
                             : by == TC_BY_CONTENTS
                                 ? tc_content_of(record)
                                 : (uint64_t)tc_comm_of(record) << 32 | tc_tag_of(record);
        if (last_part == TC_NONE || key != last_key)
            last_part = tc_map_number(&partition->keys, key, 0);
        last_key = key;
        part_of[i] = last_part;
    }
}

static void distribute(const uint32_t *indices, uint32_t count, const uint32_t *part_of,
                       uint32_t parts, tc_indices *start_list, tc_indices *out) {
    uint32_t *starts = TC_SCRATCH(*start_list, parts + 2), *ordered = TC_SCRATCH(*out, count);
    TC_COUNTING_SORT(starts, parts, i, count, part_of[i], place, ordered[place] = indices[i]);
}

void tc_partition_channel(tc_partition *partition, const tc_channel *whole, tc_partition_key key) {
    const tc_connection *connection = partition->connection = whole->connection;
    /* The last split is the best guess at how many parts this one has. */
    tc_map_reset(&partition->keys,
                 TC_MIN(partition->count, whole->send_count + whole->receive_count));
    uint32_t *of_send =
        TC_SCRATCH(partition->part_of, (size_t)whole->send_count + whole->receive_count);
    uint32_t *of_receive = of_send + whole->send_count;
    number_parts(partition, tc_run_at(connection->run, 0), whole->sends, whole->send_count, key,
                 of_send);
    number_parts(partition, tc_receive_in(connection->inbox, 0), whole->receives,
                 whole->receive_count, key, of_receive);
    partition->count = (uint32_t)partition->keys.count;
    distribute(whole->sends, whole->send_count, of_send, partition->count, &partition->send_starts,
               &partition->sends);
    distribute(whole->receives, whole->receive_count, of_receive, partition->count,
               &partition->receive_starts, &partition->receives);
}

tc_channel tc_part(const tc_partition *partition, uint32_t index) {
    const uint32_t *send = &partition->send_starts.items[index];
    const uint32_t *receive = &partition->receive_starts.items[index];
    return (tc_channel){partition->connection, partition->sends.items + send[0],
                        partition->receives.items + receive[0], send[1] - send[0],
                        receive[1] - receive[0]};
}

void tc_partition_free(tc_partition *partition) {
    tc_map_free(&partition->keys);
    TC_RELEASE(partition->part_of);
    TC_RELEASE(partition->send_starts);
    TC_RELEASE(partition->receive_starts);
    TC_RELEASE(partition->sends);
    TC_RELEASE(partition->receives);
}
