; What is defined only once each kernel is one function.

define linkonce_odr i32 @fatbin_target_thread_id(i32 %axis, i32 %width, i32 %height, i32 %depth) alwaysinline {
  %id = call i32 @fatbin_target_local_id(i32 %axis)
  ret i32 %id
}

; For a block that has been launched as one row. With a block of a fixed size, no division is left.
define linkonce_odr i32 @fatbin_target_thread_id_in_row(i32 %axis, i32 %width, i32 %height, i32 %depth) alwaysinline {
start:
  %index = call i32 @fatbin_target_local_id(i32 0)
  %rows = mul i32 %height, %depth
  %is.one.row = icmp eq i32 %rows, 1
  br i1 %is.one.row, label %one.row, label %many.rows
one.row:
  %is.along.row = icmp eq i32 %axis, 0
  %in.row = select i1 %is.along.row, i32 %index, i32 0
  ret i32 %in.row
many.rows:
  %x = urem i32 %index, %width
  %row = udiv i32 %index, %width
  %y = urem i32 %row, %height
  %z = udiv i32 %row, %height
  %is.x = icmp eq i32 %axis, 0
  %is.y = icmp eq i32 %axis, 1
  %y.or.z = select i1 %is.y, i32 %y, i32 %z
  %id = select i1 %is.x, i32 %x, i32 %y.or.z
  ret i32 %id
}

; An atomic works on any generic address here. Intel's runtime for the CPU could not tell a stack from a buffer.
define linkonce_odr i1 @fatbin_target_is_on_stack(ptr %address) alwaysinline {
  ret i1 false
}

declare noundef range(i32 0, 1024) i32 @fatbin_target_local_id(i32) memory(none) nounwind willreturn speculatable
