#include "behaviour/season.h"

#include "math/order.h"

enum { DAYS_KEPT = 8, DAYS_USED = 5, PARTS = 3 };
#define SLOT (20 * WH_MINUTE)
#define NO_SLOT INT64_MIN

bool wh_season_suits(int64_t step) {
    return step <= SLOT || (step <= 6 * WH_HOUR && WH_DAY % step == 0);
}

static wh_slot slot_at(float *values, size_t channels) {
    return (wh_slot){values, values + channels, values + 2 * channels};
}

wh_status wh_season_start(wh_pool *pool, wh_season *self, size_t channels, int64_t step) {
    int64_t width = WH_MAX(step, SLOT);
    size_t slots = (size_t)(WH_DAY / width), size = PARTS * channels;
    *self = (wh_season){channels,
                        slots,
                        width,
                        .numbers = WH_NEW(pool, int64_t, DAYS_KEPT * slots),
                        .ring = WH_NEW(pool, float, DAYS_KEPT *slots *size),
                        .counts = WH_NEW(pool, float, channels)};
    float *room = WH_NEW(pool, float, 6 * size);
    WH_TRY(wh_pool_status(pool));
    for (size_t i = 0; i < 3; i++) {
        self->usual[i] = slot_at(room + i * size, channels);
        self->week_ago[i] = slot_at(room + (3 + i) * size, channels);
    }
    wh_season_forget(self);
    return WH_OK;
}

void wh_season_forget(wh_season *self) {
    self->current = NO_SLOT;
    for (size_t i = 0; i < DAYS_KEPT * self->slots_in_a_day; i++)
        self->numbers[i] = NO_SLOT;
}

static size_t place_of(const wh_season *self, int64_t number) {
    return (size_t)(number - wh_time_floor(number, (int64_t)(DAYS_KEPT * self->slots_in_a_day)));
}

/* NULL if that slot had no samples. */
static const float *days_before(const wh_season *self, int64_t number, size_t days) {
    number -= (int64_t)(days * self->slots_in_a_day);
    size_t place = place_of(self, number);
    return self->numbers[place] == number ? self->ring + place * PARTS * self->channels : NULL;
}

static void look_back(const wh_season *self, int64_t number, float *usual, float *week_ago) {
    const float *days[DAYS_USED], *week = days_before(self, number, 7);
    size_t count = 0;
    for (size_t back = 1; back < DAYS_KEPT && count < DAYS_USED; back++)
        count += (days[count] = days_before(self, number, back)) != NULL;
    for (size_t i = 0; i < PARTS * self->channels; i++) {
        double values[DAYS_USED];
        size_t known = 0;
        for (size_t day = 0; day < count; day++)
            known += !isnan(values[known] = days[day][i]);
        usual[i] = known == DAYS_USED ? wh_median_of_five(days[0][i], days[1][i], days[2][i],
                                                          days[3][i], days[4][i])
                                      : (float)wh_quantile(values, known, 0.5);
        week_ago[i] = week ? week[i % self->channels] : NAN;
    }
}

static void enter_slot(wh_season *self, int64_t number) {
    size_t kept = number == self->current + 1 ? 2 : 0, size = PARTS * self->channels;
    for (size_t i = 0; i < 3; i++)
        if (i < kept) {
            memcpy(self->usual[i].mean, self->usual[i + 1].mean, size * sizeof(float));
            memcpy(self->week_ago[i].mean, self->week_ago[i + 1].mean, size * sizeof(float));
        } else {
            look_back(self, number + (int64_t)i - 1, self->usual[i].mean, self->week_ago[i].mean);
        }
    self->numbers[place_of(self, number)] = self->current = number;
    for (size_t i = 0; i < size; i++)
        self->ring[place_of(self, number) * size + i] = NAN;
    memset(self->counts, 0, self->channels * sizeof *self->counts);
}

bool wh_season_push(wh_season *self, wh_time local, const float *sample) {
    int64_t number = wh_time_floor(local, self->width) / self->width;
    bool moved = number != self->current;
    if (moved)
        enter_slot(self, number);
    wh_slot slot =
        slot_at(self->ring + place_of(self, number) * PARTS * self->channels, self->channels);
    for (size_t c = 0; c < self->channels; c++) {
        if (isnan(sample[c]))
            continue;
        bool first = self->counts[c]++ == 0;
        slot.mean[c] =
            first ? sample[c] : slot.mean[c] + (sample[c] - slot.mean[c]) / self->counts[c];
        slot.least[c] = first ? sample[c] : WH_MIN(slot.least[c], sample[c]);
        slot.most[c] = first ? sample[c] : WH_MAX(slot.most[c], sample[c]);
    }
    return moved;
}
