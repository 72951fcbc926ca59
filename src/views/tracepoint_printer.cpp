#include "views/tracepoint_printer.h"

#include <memory>
#include <new>

#include "base/format.h"
#include "base/text.h"
#include "views/format_guard.h"
#include "views/traceevent.h"

namespace perflet::views {
namespace {

std::vector<const tep_format_field*> list_of(const tep_format_field* field) {
  std::vector<const tep_format_field*> fields;
  for (; field != nullptr; field = field->next) fields.push_back(field);
  return fields;
}

size_t end_of_fields(const tep_event& event) {
  size_t end = 0;
  for (const tep_format_field* first : {event.format.common_fields, event.format.fields}) {
    for (const auto* field : list_of(first)) end = std::max(end, TraceField(*field).end());
  }
  return end;
}

// Lines such as `0xffffffff82000000 : "text"`. The library strips a closing `\n` without checking
// that the text is that long, so each is given one.
void register_kernel_strings(tep_handle& library, std::string_view list) {
  for (const std::string_view line : lines(list)) {
    auto [address_text, text] = cut(line, " : \"");
    const auto address = parse_integer<u64>(address_text);
    if (!address || !text.ends_with('"') || text.contains('\0')) continue;

    text.remove_suffix(text.ends_with(R"(\n")") ? 3 : 1);
    tep_register_print_string(&library, formatted(R"("{}\n")", text).c_str(), *address);
  }
}

// A declaration that the library cannot follow costs it the later fields too, and it crashes on a
// print format that uses one of those.
bool library_finds_used_fields(const perfdata::TracepointFormat& format,
                               const std::string& fields) {
  const std::unique_ptr<tep_handle, decltype(&tep_free)> library(tep_alloc(), tep_free);
  const std::string text = fields + "print fmt: \"\"\n";
  tep_event* event = nullptr;
  tep_parse_format(library.get(), &event, text.data(), text.size(), "trial");
  return event != nullptr && std::ranges::all_of(format.fields, [&](const auto& field) {
           const auto find = field.is_common() ? tep_find_any_field : tep_find_field;
           return !format.print_format.contains(field.name) ||
                  find(event, field.name.c_str()) != nullptr;
         });
}

}  // namespace

TracepointPrinter::TracepointPrinter(tep_event& event, const CodeNamer& namer)
    : namer_(namer), fields_end_(end_of_fields(event)) {
  for (const tep_format_field* field : list_of(event.format.fields)) {
    fields_.push_back({field->name, formatted(" {}=", escaped(field->name)),
                       json_string(field->name) + ':', TraceField(*field)});
  }

  const bool has_plugin = event.handler != nullptr;
  const bool is_parsed = (event.flags & TEP_EVENT_FL_FAILED) == 0;
  if (is_parsed && !has_plugin) compiled_ = CompiledFormat::compile(event);
  if ((is_parsed || has_plugin) && !compiled_) by_library_ = LibraryFormat::prepare(event);
}

const TraceField* TracepointPrinter::field(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &NamedField::name);
  return found != fields_.end() ? &found->field : nullptr;
}

std::vector<std::string> TracepointPrinter::field_names() const {
  std::vector<std::string> names(fields_.size());
  std::ranges::transform(fields_, names.begin(), &NamedField::name);
  return names;
}

Bytes TracepointPrinter::completed(Bytes raw, Buffer& room) const {
  if (raw.size() >= fields_end_) [[likely]] {
    return raw;
  }
  room.assign_range(raw);
  room.resize(fields_end_);
  return room;
}

void TracepointPrinter::print_json(Bytes raw, TextBuffer& out) const {
  Buffer room;
  raw = completed(raw, room);
  out.append('{');
  for (const NamedField& named : fields_) {
    out.append(named.json_key);
    named.field.print_json(raw, out);
    out.append(',');
  }
  out.remove_suffix(',');
  out.append('}');
}

void TracepointPrinter::print(Bytes raw, TextBuffer& out) const {
  Buffer room;
  raw = completed(raw, room);
  if (compiled_) return compiled_->print(raw, namer_, out);
  if (by_library_ && by_library_->print(raw, out)) return;

  out.append("[FAILED TO PARSE]");
  for (const NamedField& named : fields_) {
    out.append(named.label);
    named.field.print(raw, out);
  }
}

TracepointPrinters::TracepointPrinters(const perfdata::TracingData& data, ByteOrder order,
                                       CodeNamer namer)
    : namer_(std::move(namer)) {
  for (auto& [id, tracepoint] : tracepoints_in(data)) {
    formats_[id] = {.system = tracepoint.system, .description = std::move(tracepoint.format)};
  }

  tep_set_loglevel(TEP_LOG_NONE);
  library_ = tep_alloc();
  if (library_ == nullptr) throw std::bad_alloc();
  tep_set_file_bigendian(library_, order == ByteOrder::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
  tep_set_long_size(library_, data.long_size == sizeof(u32) ? sizeof(u32) : sizeof(u64));
  register_kernel_strings(*library_, data.printk_formats);
  if (namer_) tep_set_function_resolver(library_, resolve, this);
  plugins_ = tep_load_plugins(library_);
}

TracepointPrinters::~TracepointPrinters() {
  tep_unload_plugins(plugins_, library_);
  tep_free(library_);
}

// The library wants the function's start in place of the address.
char* TracepointPrinters::resolve(void* self, unsigned long long* address, char** module) {
  auto& printers = *static_cast<TracepointPrinters*>(self);
  const std::optional<CodeName> name = printers.namer_(*address);
  if (!name) return nullptr;

  *address -= name->offset;
  *module = nullptr;
  printers.resolved_ = name->function;
  return printers.resolved_.data();
}

tep_event* TracepointPrinters::parse(const Format& format) {
  const auto fields = guarded_fields(format.description);
  if (!fields) return nullptr;

  const auto print = library_finds_used_fields(format.description, *fields)
                         ? guarded_print_format(format.description, tep_get_long_size(library_))
                         : std::nullopt;
  const std::string text = formatted("{}print fmt: {}\n", *fields, print.value_or(R"("")"));
  tep_event* event = nullptr;
  tep_parse_format(library_, &event, text.data(), text.size(), format.system.c_str());
  if (event != nullptr && !print) event->flags |= static_cast<int>(TEP_EVENT_FL_FAILED);
  return event;
}

const TracepointPrinter* TracepointPrinters::find(u64 id) {
  const auto found = formats_.find(id);
  if (found == formats_.end()) return nullptr;

  auto& printer = found->second.printer;
  if (!printer) {
    tep_event* event = parse(found->second);
    if (event == nullptr) {
      formats_.erase(found);
      return nullptr;
    }
    printer.emplace(*event, namer_);
  }
  return &*printer;
}

}  // namespace perflet::views
