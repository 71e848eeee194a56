"""torch's operations on lists of tensors, which launch one GPU kernel for a whole list."""

import torch

foreach_add_ = torch._foreach_add_
foreach_copy_ = torch._foreach_copy_
foreach_mul_ = torch._foreach_mul_
foreach_sub = torch._foreach_sub
